import type { Decision, Gate } from "../../gate/types.ts";
import type { Failure } from "../../protocol/errors.ts";
import type { Write } from "../../protocol/frames.ts";
import { addAnswer, type Job, noResults, type Prompt, type Reply } from "../../protocol/job.ts";
import { type Limits, overQuota } from "../../protocol/limits.ts";
import { READ_ONLY, Refusals, tooManyRefusals } from "../../protocol/refusals.ts";
import { type Files, type KeptDescriptors, openFiles, type Replica } from "../fs/index.ts";
import type { HashedBody } from "../fs/parts.ts";
import type { FileAction } from "../fs/setting.ts";
import type { FileSource } from "../fs/source.ts";
import { Meter } from "./meter.ts";
import type { Queries } from "./queries.ts";
import type { Realm } from "./realm.ts";

/** How a run ends, other than by draining. */
export type Ending = Partial<Pick<Reply, "error" | "exitCode" | "prompt" | "needsStdin">>;

const FREE_REFUSALS = 100;
const REFUSALS_PER_PAUSE = 15;
const NEVER_WOKEN = new Int32Array(new SharedArrayBuffer(4));

/** Unwinds a service once its run has ended. */
const ENDED = new Error("The run has ended.");

/** What the processes of one run share: its files, output, refusals and ending. */
export class Run {
  readonly job: Job;
  /** The isolates of its processes. */
  readonly realms = new Set<Realm>();
  readonly meter = new Meter(this.realms);
  readonly queries: Queries;
  readonly print: (...write: Write) => void;
  /** JSON text. */
  value: string | undefined;
  ending: Ending | undefined;
  /** An error that leaves the isolate alone: a cell's first, after which its event loop drains, or one found at the end. */
  lateError: Failure | undefined;
  descriptors: KeptDescriptors | undefined;
  readonly gate: Gate;
  readonly #source: FileSource;
  readonly #replica: Replica | undefined;
  readonly #refusals = new Refusals();
  #files: Files | undefined;

  constructor(
    job: Job,
    gate: Gate,
    source: FileSource,
    replica: Replica | undefined,
    queries: Queries,
    print: Run["print"],
  ) {
    this.job = job;
    this.queries = queries;
    this.print = print;
    this.gate = gate;
    this.#source = source;
    this.#replica = replica;
  }

  get files(): Files {
    this.#files ??= openFiles({
      source: this.#source,
      replica: this.#replica,
      mounts: this.job.mounts,
      folders: this.job.folders,
      descriptors: this.descriptors,
      limits: this.job.limits,
      refusal: (action, path) => this.#refusal(action, path),
      allows: (action, path) => this.#decide(action, path).verdict === "allow",
      isSecret: (path) => this.#decide("fs.read", path).rule === "guard-secret",
      exceed: (limit, what) => this.exceed(limit, what),
    });
    return this.#files;
  }

  /** Of a run whose guest has ended. */
  get hasSucceeded(): boolean {
    const { error, exitCode, prompt, needsStdin } = this.ending ?? {};
    return !(error || exitCode || prompt || needsStdin || this.lateError);
  }

  /** Disposing of an isolate is the one stop that a guest cannot catch, and it leaves nothing for the next run. */
  end(ending: Ending): void {
    this.ending ??= ending;
    this.meter.sample();
    for (const realm of this.realms) realm.dispose();
  }

  /** Ends the run from inside a service. */
  stop(ending: Ending): never {
    this.end(ending);
    throw ENDED;
  }

  exceed(limit: keyof Limits, what: string): never {
    this.stop({ error: { code: "QUOTA_EXCEEDED", message: overQuota(this.job.limits, limit, what) } });
  }

  /** Counts refusals that the host made and records. */
  countRefusal(): void {
    if (++this.#refusals.total >= this.job.limits.refusals) this.end({ error: tooManyRefusals(this.job.limits) });
  }

  /** Of a run whose guest has ended. Those that are taken before `finish` are left out of its reply. */
  largeBodies(): Iterable<HashedBody> {
    return (this.hasSucceeded && this.#files?.view.journal.largeBodies()) || [];
  }

  /** Lets go of all that the run holds, and says how it went. */
  finish(): Reply {
    const failure = this.ending?.error ?? this.lateError;
    const { exitCode = failure ? 1 : 0, prompt, needsStdin } = this.ending ?? {};
    const error = failure ?? exitFailure(exitCode);
    const results = this.#files?.harvest() ?? noResults();
    const { meter } = this;
    meter.sample();
    const succeeded = this.hasSucceeded;
    return {
      error,
      prompt,
      needsStdin,
      exitCode,
      value: succeeded ? this.value : undefined,
      refusals: this.#refusals.list(),
      measures: {
        readBytes: 0,
        writtenBytes: 0,
        ...this.#files?.traffic,
        cpuMs: meter.cpuMs,
        memoryMb: meter.memoryMb,
      },
      ...(succeeded ? results : { ...noResults(), observed: results.observed }),
    };
  }

  close(): void {
    this.queries.close();
    this.#files?.close();
  }

  #decide(action: FileAction, resource: string): Decision {
    const { actor, readOnly, answers, asksNoMore } = this.job;
    if (readOnly && (action === "fs.write" || action === "fs.mkdir")) return READ_ONLY;
    const decision = this.gate.check({ actor, action, resource });
    if (decision.verdict !== "prompt") return decision;
    // A write is asked about at the commit, and a name is not what the prompt guards.
    if (action !== "fs.read") return { ...decision, verdict: "allow" };
    const answer = answers.find((answer) => answer.action === action && answer.resource === resource);
    if (!answer && !asksNoMore) return decision;
    if (answer?.approved) return { ...decision, verdict: "allow" };
    return { ...decision, verdict: "deny", reason: `${decision.reason} It was not approved.` };
  }

  /** Any other run starts again with the answer. A cell cannot, so it waits. */
  #ask(prompt: Prompt): void {
    const { job } = this;
    if (!job.lasting) this.stop({ prompt });
    if (job.answers.length >= job.limits.hostCalls) this.exceed("hostCalls", "The number of prompts");
    addAnswer(job, prompt, this.queries.mayRead(prompt.resource));
  }

  #refusal(action: FileAction, resource: string): string | undefined {
    const { verdict, rule, reason } = this.#decide(action, resource);
    if (verdict === "allow") return undefined;
    if (verdict === "prompt") {
      this.#ask({ action, resource });
      return this.#refusal(action, resource);
    }
    this.#refusals.add({ rule, action: action === "fs.list" ? "fs.read" : action, resource, reason });
    if (this.#refusals.total >= this.job.limits.refusals) this.stop({ error: tooManyRefusals(this.job.limits) });
    slowStorm(this.#refusals.total);
    return `[${rule}] ${reason}`;
  }
}

/** A guest that keeps retrying spends most of its time asleep, and leaves the cores to honest work. */
function slowStorm(refusals: number): void {
  if (refusals > FREE_REFUSALS && refusals % REFUSALS_PER_PAUSE === 0) Atomics.wait(NEVER_WOKEN, 0, 0, 1);
}

function exitFailure(exitCode: number): Failure | null {
  return exitCode === 0 ? null : { code: "GUEST_ERROR", message: `The script exited with status ${exitCode}.` };
}
