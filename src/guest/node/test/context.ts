import assert from "node:assert";
import process from "node:process";
import { now, setAlarm } from "../../kernel/loop.ts";
import { checkFunction, checkInteger } from "../shared/checks.ts";
import { keepNames } from "../shared/show.ts";
import type { Fn } from "../shared/types.ts";
import { addHook, declare, HOOKS } from "./declare.ts";
import { MockTracker } from "./mock.ts";
import { AssertionPlan } from "./plan.ts";
import { snapshotAssertions } from "./snapshots.ts";
import type { Test } from "./tree.ts";

export const customAssertions = new Map<string, Fn>();

/** What a suite's function is given. */
export class SuiteContext {
  readonly #test: Test;
  #controller: AbortController | undefined;

  constructor(test: Test) {
    this.#test = test;
  }

  get name(): string {
    return this.#test.name;
  }

  get fullName(): string {
    return this.#test.lineage.map(({ name }) => name).join(" > ") || this.name;
  }

  get filePath(): string | undefined {
    return process.argv[1];
  }

  get passed(): boolean {
    return !this.#test.error;
  }

  get error(): Error | null {
    return this.#test.error ?? null;
  }

  get attempt(): number {
    return 0;
  }

  get signal(): AbortSignal {
    if (!this.#controller) {
      this.#controller = new AbortController();
      this.#test.cleanups.push(() => this.#controller?.abort());
      if (this.#test.state === "ended") this.#controller.abort();
    }
    return this.#controller.signal;
  }

  diagnostic(message: string): void {
    this.#test.notes.push(message);
  }
}

/** What a test's function is given. */
export class TestContext extends SuiteContext {
  readonly #test: Test;
  #mock: MockTracker | undefined;
  #assert: object | undefined;

  constructor(test: Test) {
    super(test);
    this.#test = test;
  }

  static {
    for (const kind of HOOKS) {
      const value = function (this: TestContext, fn: Fn, options?: object): void {
        addHook(this.#test, kind, fn, options);
      };
      Object.defineProperty(TestContext.prototype, kind, { value, writable: true, configurable: true });
    }
  }

  get mock(): MockTracker {
    if (!this.#mock) this.#test.cleanups.push(() => this.#mock?.reset());
    this.#mock ??= new MockTracker();
    return this.#mock;
  }

  /** Each call counts towards the plan. */
  get assert(): object {
    const standard = Object.entries(assert).filter(([name]) => /^[a-z]/.test(name) && name !== "strict");
    const all = [...standard, ...Object.entries(snapshotAssertions(this)), ...customAssertions] as [string, Fn][];
    const counted =
      (assertion: Fn): Fn =>
      (...args) => {
        this.#test.plan?.count();
        return assertion.apply(this, args);
      };
    this.#assert ??= Object.fromEntries(all.map(([name, assertion]) => [name, counted(assertion)]));
    return this.#assert;
  }

  test(...args: unknown[]): Promise<void> {
    return declare(this.#test, "test", args);
  }

  plan(count: number, options?: { wait?: boolean | number }): void {
    if (this.#test.plan) throw new Error("cannot set plan more than once");
    this.#test.plan = new AssertionPlan(checkInteger(count, "count"), options?.wait);
  }

  skip(message?: string): void {
    this.#test.options.skip = message || true;
  }

  todo(message?: string): void {
    this.#test.options.todo = message || true;
  }

  runOnly(value: unknown): void {
    this.#test.runsOnly = Boolean(value);
  }

  async waitFor(condition: Fn, { interval = 50, timeout = 1000 } = {}): Promise<unknown> {
    checkFunction(condition, "condition");
    const deadline = now() + timeout;
    for (;;) {
      try {
        return await condition();
      } catch (cause) {
        if (now() + interval > deadline) throw new Error("waitFor() timed out", { cause });
      }
      await new Promise<void>((resolve) => setAlarm(interval, resolve));
    }
  }
}

keepNames({ SuiteContext, TestContext });
