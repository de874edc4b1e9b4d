import { clearAlarm, now, setAlarm } from "../../kernel/loop.ts";
import type { Fn } from "../shared/types.ts";
import { type Emit, failure, type Location, type TestFailure } from "./events.ts";
import { type ExpectedFailure, expectedFailureOf, invert } from "./expected-failure.ts";
import { runAs } from "./owners.ts";
import type { AssertionPlan } from "./plan.ts";

export interface TestOptions {
  skip?: string | boolean;
  todo?: string | boolean;
  expectFailure?: unknown;
  only?: boolean;
  concurrency?: number | boolean;
  timeout?: number;
  signal?: AbortSignal;
  plan?: number;
}

export interface Hook {
  fn: Fn;
  timeout?: number;
}

/** What the tests of one process share. */
export interface Harness {
  emit: Emit;
  /** The tests under way, the latest last. */
  running: Test[];
  isLeftOut(test: Test): boolean;
  contextFor(test: Test): object;
  /** A test has ended. */
  progress(): void;
}

const UNFINISHED = "test did not finish before its parent and was cancelled";

/** A test, a suite, or the root that holds a file's tests. */
export class Test {
  readonly children: Test[] = [];
  readonly hooks = { before: [] as Hook[], after: [] as Hook[], beforeEach: [] as Hook[], afterEach: [] as Hook[] };
  readonly notes: string[] = [];
  readonly nesting: number;
  readonly context: object;
  state: "waiting" | "running" | "ended" | "left out" = "waiting";
  error: TestFailure | undefined;
  plan: AssertionPlan | undefined;
  runsOnly = false;
  durationMs = 0;
  /** Undoes what the test leaves behind. */
  readonly cleanups: (() => void)[] = [];
  /** A suite's function, which runs as soon as the suite is declared. */
  built: Promise<void> | undefined;
  #prepared: Promise<void> | undefined;
  #lanes: Promise<void>[] = [];
  readonly #stop = Promise.withResolvers<void>();
  readonly harness: Harness;
  readonly parent: Test | undefined;
  readonly type: "test" | "suite";
  readonly name: string;
  readonly options: TestOptions;
  readonly expectedFailure: ExpectedFailure | undefined;
  readonly place: Location;
  readonly #fn: Fn | undefined;

  constructor(harness: Harness, given: Pick<Test, "parent" | "type" | "name" | "options" | "place">, fn?: Fn) {
    const { parent, options } = given;
    this.harness = harness;
    this.parent = parent;
    this.type = given.type;
    this.name = given.name;
    this.place = given.place;
    this.#fn = fn;
    const { concurrency, timeout, todo } = parent?.options ?? {};
    this.options = { ...options };
    this.options.concurrency ??= concurrency;
    this.options.timeout ??= timeout;
    this.options.todo ||= todo;
    this.expectedFailure = expectedFailureOf(options.expectFailure) ?? parent?.expectedFailure;
    this.nesting = parent ? parent.nesting + 1 : -1;
    this.context = harness.contextFor(this);
    parent?.children.push(this);
    if (this.type === "suite" && fn && !options.skip) {
      this.built = runAs(this, () => fn.call(this.context, this.context)).catch((error) => this.fail(error));
    }
  }

  /** From the outermost suite down to this. */
  get lineage(): Test[] {
    return this.parent ? [...this.parent.lineage, this] : [];
  }

  /** Whether the run can pass although this test fails. */
  get mayFail(): boolean {
    return Boolean(this.options.todo || this.options.skip || this.expectedFailure);
  }

  fail(cause: unknown, failureType = "testCodeFailure"): void {
    const isOurs = (cause as TestFailure | undefined)?.code === "ERR_TEST_FAILURE";
    this.error ??= isOurs ? (cause as TestFailure) : failure(cause, failureType);
  }

  /** Fails the test without waiting for its function. */
  interrupt(cause: unknown, failureType: string): void {
    this.fail(cause, failureType);
    this.#stop.resolve();
  }

  /** Runs a child once one of this test's lanes is free. */
  schedule(child: Test): Promise<void> {
    const { concurrency = 1 } = this.options;
    const width = concurrency === true ? Number.POSITIVE_INFINITY : Number(concurrency) || 1;
    const free = this.#lanes.length < width ? undefined : this.#lanes.shift();
    const ended = Promise.resolve(free).then(() => child.#run());
    this.#lanes.push(ended);
    return ended;
  }

  /** Adds a `before` hook. It runs at once if the test has begun. */
  addBefore(hook: Hook): void {
    if (this.state === "waiting") this.hooks.before.push(hook);
    else this.#prepared = this.#prepared?.then(() => this.runHooks([hook])) ?? this.runHooks([hook]);
  }

  async runHooks(hooks: Hook[]): Promise<void> {
    try {
      for (const { fn, timeout } of hooks)
        await within(
          timeout,
          runAs(this, () => invoke(fn, this.context)),
        );
    } catch (error) {
      this.fail(error, "hookFailed");
    }
  }

  /** Waits for the children, also those that are added meanwhile. */
  async drain(): Promise<void> {
    for (let seen = -1; seen !== this.children.length; await Promise.all(this.#lanes)) seen = this.children.length;
  }

  async #run(): Promise<void> {
    const { harness, options } = this;
    const parent = this.parent as Test;
    await Promise.all([parent.#prepared, this.#allBuilt()]);
    if (this.state !== "waiting") return;
    if (harness.isLeftOut(this)) {
      this.state = "left out";
      return harness.progress();
    }
    this.state = "running";
    harness.running.push(this);
    harness.emit("test:dequeue", { nesting: this.nesting, name: this.name, type: this.type, ...this.place });
    const startedAt = now();
    const around = this.type === "test" && !options.skip ? [this.#root, ...parent.lineage] : [];
    if (parent.error?.failureType === "hookFailed") this.error = parent.error;
    if (!options.skip && !this.error) {
      await this.runHooks(around.flatMap(({ hooks }) => hooks.beforeEach));
      if (!this.error) await this.#bounded(() => this.#body());
      if (this.expectedFailure && this.type === "test") this.error = invert(this.error, this.expectedFailure);
      await this.runHooks(around.toReversed().flatMap(({ hooks }) => hooks.afterEach));
      await this.runHooks(this.hooks.after);
    }
    this.durationMs = now() - startedAt;
    this.end();
  }

  get #root(): Test {
    return this.parent ? this.parent.#root : this;
  }

  async #allBuilt(): Promise<void> {
    await this.built;
    for (const child of this.children) await child.#allBuilt();
  }

  async #body(): Promise<void> {
    if (this.type === "suite") {
      await this.runHooks(this.hooks.before);
      if (!this.error) for (const child of this.children) this.schedule(child);
    } else {
      const fn = this.#fn;
      if (fn) await runAs(this, () => invoke(fn, this.context));
    }
    await this.drain();
    await this.plan?.check();
  }

  async #bounded(work: () => Promise<void>): Promise<void> {
    const { timeout, signal } = this.options;
    const abort = (): void => this.interrupt(signal?.reason, "testAborted");
    if (signal?.aborted) return abort();
    signal?.addEventListener("abort", abort);
    const ownTimeout = this.type === "suite" && timeout === this.parent?.options.timeout ? undefined : timeout;
    await within(ownTimeout, Promise.race([work(), this.#stop.promise])).catch((error) => this.fail(error));
    signal?.removeEventListener("abort", abort);
  }

  /** Ends the test, and cancels the children that have not ended. */
  end(reason = UNFINISHED): void {
    if (this.state === "ended") return;
    for (const child of this.children.filter(({ state }) => state === "waiting" || state === "running")) {
      if (child.state === "waiting" && this.harness.isLeftOut(child)) child.state = "left out";
      else {
        child.interrupt(reason, "cancelledByParent");
        child.end(reason);
      }
    }
    const failed = this.children.filter(({ error, options }) => error && !options.todo).length;
    if (failed > 0) this.fail(`${failed} subtest${failed > 1 ? "s" : ""} failed`, "subtestsFailed");
    this.state = "ended";
    this.harness.running = this.harness.running.filter((test) => test !== this);
    for (const cleanup of this.cleanups) cleanup();
    this.harness.progress();
  }
}

/** A function that takes a second argument says that it is done by calling it. */
function invoke(fn: Fn, context: object): unknown {
  if (fn.length < 2) return fn.call(context, context);
  const { promise, resolve, reject } = Promise.withResolvers<void>();
  const result = fn.call(context, context, (error: unknown) => (error ? reject(error) : resolve()));
  if (!(result instanceof Promise)) return promise;
  throw failure("passed a callback but also returned a Promise", "callbackAndPromisePresent");
}

function within(timeoutMs: number | undefined, work: Promise<unknown>): Promise<unknown> {
  if (timeoutMs === undefined || !Number.isFinite(timeoutMs)) return work;
  const { promise, reject } = Promise.withResolvers();
  const alarm = setAlarm(timeoutMs, () => reject(failure(`test timed out after ${timeoutMs}ms`, "testTimeoutFailure")));
  return Promise.race([work, promise]).finally(() => clearAlarm(alarm));
}
