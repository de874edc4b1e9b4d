import type isolatedVm from "isolated-vm";
import type { Failure } from "../../protocol/errors.ts";
import type { Answers, BriefAnswer, Job } from "../../protocol/job.ts";
import { type Limits, outOfMemory } from "../../protocol/limits.ts";
import type { Files } from "../fs/index.ts";
import { codeFrame } from "../modules/index.ts";
import { clock } from "../process/board.ts";
import { type Bridge, evaluateIn, type FreshContext, type Realm } from "./realm.ts";
import type { Run } from "./run.ts";
import type { RunScope } from "./scope.ts";

/** Buffers meet the memory limit as an ordinary error, which has no code. */
const BUFFER_REFUSED = "RangeError: Array buffer allocation failed";

/** One guest program of a run: a context in an isolate of its own, with its own event loop. */
export class GuestProcess implements RunScope {
  /** An interpreter has a run for each cell. */
  run: Run;
  /** The run's job, with this process's own program, input, arguments and environment. */
  job: Job;
  readonly realm: Realm;
  readonly startedAt = clock();
  /** What the kernel is entered with before its next turn. */
  readonly events: unknown[][] = [];
  readonly #fresh: FreshContext;
  readonly #releases: (() => void)[] = [];
  readonly #services = new Map<string, unknown>();
  #answers: Answers = [[], []];

  constructor(run: Run, job: Job, realm: Realm) {
    this.run = run;
    this.job = job;
    this.realm = realm;
    this.#fresh = realm.takeContext();
    this.#start();
  }

  get isolate(): isolatedVm.Isolate {
    return this.realm.isolate;
  }

  get context(): isolatedVm.Context {
    return this.#fresh.context;
  }

  get kernel(): isolatedVm.Reference {
    return this.#fresh.enter;
  }

  get files(): Files {
    return this.run.files;
  }

  takeCell(run: Run): void {
    this.run = run;
    this.job = run.job;
    this.#start();
  }

  /** A service whose state lasts as long as the context does. */
  service<Calls>(name: string, open: (scope: GuestProcess) => Calls): Calls {
    if (!this.#services.has(name)) this.#services.set(name, open(this));
    return this.#services.get(name) as Calls;
  }

  connect(bridge: Bridge): void {
    this.#fresh.bridge = bridge;
  }

  evaluate(script: isolatedVm.Script): unknown {
    return evaluateIn(this.context, script);
  }

  onEnd(release: () => void): void {
    this.#releases.push(release);
  }

  exceed(limit: keyof Limits, what: string): never {
    this.run.exceed(limit, what);
  }

  /** Ends one of the guest's waits, in a task of its own. */
  answer(id: number, answer: BriefAnswer): void {
    this.events.push(["answer", [[id], [answer]]]);
  }

  /**
   * Entering the isolate costs more than a call does, so host functions' answers that came together go in together. A
   * failure goes alone, or another answer could make the script exit before its rejection is reported.
   */
  answerCall(id: number, answer: BriefAnswer): void {
    if (typeof answer !== "string" && !answer.ok) {
      if (answer.code === "REFUSED_BY_GATE") this.run.countRefusal();
      this.answer(id, answer);
      return;
    }
    if (this.events.at(-1)?.[1] !== this.#answers) {
      this.#answers = [[], []];
      this.events.push(["answer", this.#answers]);
    }
    this.#answers[0].push(id);
    this.#answers[1].push(answer);
  }

  /** Words an uncaught error. */
  failure(message: string, stack: string): Failure {
    if (message === BUFFER_REFUSED) this.run.stop({ error: outOfMemory(this.job.limits) });
    return { code: "GUEST_ERROR", message, ...codeFrame(this, stack) };
  }

  close(): void {
    this.#fresh.bridge = undefined;
    this.run.realms.delete(this.realm);
    if (this.isolate.isDisposed) return;
    for (const release of this.#releases) release();
    this.kernel.release();
    this.context.release();
  }

  #start(): void {
    const { program, input, lasting } = this.job;
    this.run.realms.add(this.realm);
    this.events.push(["start", program.kind === "shipped" ? program.name : lasting ? "cell" : undefined, input]);
  }
}
