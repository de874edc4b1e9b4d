import type { Change, Read } from "./changes.ts";
import type { Failure } from "./errors.ts";
import { type Limits, MAX_REFUSED_PROMPTS, MB } from "./limits.ts";
import type { Look } from "./looks.ts";
import type { Refusal } from "./refusals.ts";
import type { Measures } from "./usage.ts";
import type { VolumeQuestion } from "./volume.ts";

export type Program =
  /** A script. `path` is where the guest sees it. A snippet has no file name to tell its language or module system. */
  | { kind: "file" | "snippet"; path: string; source: string }
  /** Guest code that we ship: the default export of `guest/programs/NAME.ts`. An interpreter is given its `script`. */
  | { kind: "shipped"; name: string; script?: string };

/** Read-only folders: the real path of each, by the absolute path at which guests see it. */
export type Folders = Record<string, string>;

/** One run, as plain data. */
export interface Job {
  /** `id` is one runtime's alone. The files of a workspace in memory are asked of the host, so they need no mount. */
  workspace: { id: string; inMemory: boolean };
  actor: string;
  program: Program;
  /** JSON text. */
  input?: string;
  argv: string[];
  env: Record<string, string>;
  /** Null until the host has read it, which it does only for a run that stopped to ask. */
  stdin: string | Uint8Array | null;
  /** Read-only files outside the workspace, by the absolute path at which the guest sees them. */
  mounts?: Record<string, string | Uint8Array>;
  folders?: Folders;
  limits: Limits;
  /** Names a policy. A worker that has not seen it asks for it. */
  policy: string;
  /** The answer to that question, sent with a runtime's first run. */
  policySpec?: unknown;
  /** Refuses every write to the workspace, whatever the policy allows. */
  readOnly: boolean;
  /** The workbench, if it outlives this run. A worker that lacks this version asks for the changes. */
  workbench?: { id: string; version: number };
  /** The exports of `safeworld:host`. */
  functions: string[];
  /** The runtime has effects, so the guest may get a result that is known only after the commit. */
  plansEffects?: boolean;
  /** A person's answers to the prompts that earlier attempts stopped at. */
  answers: (Prompt & { approved: boolean })[];
  /** Any other prompt is refused at once, without stopping the run. */
  asksNoMore?: boolean;
  /** The run has state that another attempt would not rebuild, so it is never run again. */
  lasting?: boolean;
  /** `limits.timeoutMs` is cut short for this attempt. After a `TIMEOUT`, the run goes again with all of its time. */
  isTrial?: boolean;
}

/** What a cell has of its own. The rest is its interpreter's. It travels as JSON text. */
export interface NextCell extends Pick<Job, "program" | "input" | "workbench">, Partial<Pick<Job, "limits">> {
  /** The changes of the cell before did not join the workbench. */
  wasDropped?: boolean | undefined;
}

/** Whom an isolate, a cache entry or a turn belongs to. Actors of one name in two runtimes share nothing. */
export function ownerOf({ workspace, actor }: Job): string {
  return `${workspace.id}\0${actor}`;
}

export interface Prompt {
  action: string;
  resource: string;
}

/** What a run asks of the host while it lasts. */
export type Question =
  | { kind: "policy" }
  | { kind: "changes"; since: number }
  | { kind: "bodies"; digests: string[] }
  /** The next page of the answer to `changes` or `bodies`. */
  | { kind: "more" }
  /** An interpreter gives the reply to its last cell, and rests until it is answered with the next. */
  | { kind: "cell"; reply?: Reply }
  /** Whether a person lets a cell read a file. */
  | { kind: "prompt"; resource: string }
  /** A page of what the reply would otherwise hold. The answer says whether to go on. */
  | { kind: "results"; page: Results }
  | VolumeQuestion
  /** Each `input` is encoded data. The answer lists those calls, of these or of earlier ones, that have theirs by then. */
  | { kind: "calls"; names: string[]; inputs: string[] }
  /** Calls that the guest ended without waiting for, sent before or not. Their effects are planned, or the answer says why not. */
  | { kind: "abandoned"; calls: NumberedCall[] };

export type NumberedCall = [number: number, name: string, input: string];

/** About the most that one message holds of a workbench or of a run's results, so that none holds the host up. */
export const PAGE = { entries: 5_000, entriesPerChange: 5, bytes: 2 * MB };
/** A run that writes more to one file makes several bodies of it. */
export const MAX_BODY_BYTES = 8 * MB;

/** What a copy of a workbench lacks. With `whole`, the changes replace all that it has. */
export interface CatchUp {
  version: number;
  whole: boolean;
  changes: Change[];
}

/** A page of the answer to `changes` or `bodies`. A body's chunks come in order, and `null` takes them back. */
export interface CatchUpPage extends CatchUp {
  chunks: [digest: string, bytes: Uint8Array | null][];
  isLast: boolean;
}

/** The answer to one call. `value` is encoded data, and `planned` an effect's key. `code` becomes the `code` of the error that the guest sees. */
export type CallAnswer = { ok: true; value?: string; planned?: string } | { ok: false; code: string; message: string };

/** A query's value may stand for its answer: on its way a string is copied three times, and at less cost than an object. */
export type BriefAnswer = CallAnswer | string;

/** Two lists of one length. A call's number is its place among all that its attempt has made, from 0. */
export type Answers = [numbers: number[], answers: BriefAnswer[]];

/** How a run ended. Its output has gone ahead, and a failed one carries no changes. */
export interface Reply extends Results {
  error: Failure | null;
  /** The run stopped at a read that a person must approve. */
  prompt?: Prompt;
  /** The run stopped at its first read of standard input. */
  needsStdin?: boolean;
  exitCode: number;
  /** JSON text. */
  value?: string;
  refusals: Refusal[];
  /** There are none from an attempt that never began, or that lost its process. */
  measures?: Measures;
}

/** What a run did with files. */
export interface Results {
  /** The paths that this run touched, each as it now stands against the disk. */
  changes: Change[];
  /** The same for `/tmp`, on a workbench that outlives the run. */
  scratch: Change[];
  reads: Read[];
  looks: Look[];
  /**
   * On a workbench that outlives the run: every path that it looked at, and with a trailing `/` every folder that it
   * listed (`/` alone is the workspace). The host runs it again if a parallel run wrote any of them.
   */
  observed: string[];
  /** The new bytes that the changes have as parts. */
  bodies: Uint8Array[];
}

export function noResults(): Results {
  return { changes: [], scratch: [], reads: [], looks: [], observed: [], bodies: [] };
}

export function failedReply(error: Failure): Reply {
  return { error, exitCode: 1, refusals: [], ...noResults() };
}

export function addAnswer(job: Job, prompt: Prompt, approved: boolean): void {
  job.answers.push({ ...prompt, approved });
  job.asksNoMore = job.answers.filter((answer) => !answer.approved).length >= MAX_REFUSED_PROMPTS;
}
