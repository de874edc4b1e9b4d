import type { Finding } from "../../../protocol/findings.ts";
import type { Limits } from "../../../protocol/limits.ts";
import type { Fact } from "../../../util/facts.ts";
import type { Hold, TickResult } from "../types.ts";

export interface LoopOptions {
  /** For llm agents: `provider/id`, or any model of the AI SDK. Naming it grants it. */
  model?: string | object;
  /** The actor that commits what the policy's `commit` scope covers. The default is `host`. */
  committer?: string;
  /** Over the runtime's own. An agent's file can narrow them. */
  limits?: Partial<Limits>;
  /** All that `process.env` holds in an agent's functions. */
  env?: Record<string, string>;
  /** Cuts the first reading of the folder short. */
  signal?: AbortSignal;
  onTick?(tick: LoopTick): void;
}

export type LoopTick = TickResult & {
  /** How long after it was due the tick began. */
  lateMs: number;
  /** Was `plan` committed unattended? */
  committed: boolean;
};

export interface AgentStatus {
  name: string;
  actor: string;
  file: string;
  kind: "pi" | "llm";
  coverage: string;
  reversibility: "reversible" | "compensable" | "irreversible";
  schedule: { timer: number } | { event: string };
  /** `removed`: its file is gone, or is no longer valid. */
  state: "active" | "backing-off" | "removed" | Hold["state"];
  /** Why it is in that state, or else what last held it up. */
  reason: string | null;
  /** These four count from the time that the folder was loaded. */
  ticks: number;
  failures: number;
  refusals: number;
  commits: number;
  /** The plan that waits for review. */
  plan: string | null;
}

export interface FolderFinding extends Finding {
  file: string;
}

export type Order = "pause" | "resume" | "retire";

export interface Until {
  forMs?: number;
  signal?: AbortSignal;
}

/** Agents, by name. */
export interface Rescan {
  added: string[];
  changed: string[];
  removed: string[];
}

/** The `.pia` agents of one folder. A name that the loop does not know throws `NOT_FOUND`. */
export interface Loop extends AsyncDisposable {
  /** Ticks each agent on its schedule and follows the folder, until `forMs`, `signal` or `stop()` ends it. */
  run(until?: Until): Promise<void>;
  /** Ticks every agent that has a timer or an event, pass after pass, until a pass changes nothing. */
  runUntilQuiet(until?: Until): Promise<{ passes: number; quiet: boolean }>;
  /** Resolves when no tick is under way. The loop can be run again. */
  stop(): Promise<void>;
  /** Reads the folder again now. A running loop does so by itself. */
  rescan(): Promise<Rescan>;
  agents(): AgentStatus[];
  /** Why files were refused. */
  findings(): FolderFinding[];
  memory(name: string): Fact[];
  /** Each agent on the channel ticks once for each event. */
  emit(channel: string): void;
  pause(name: string): void;
  /** Lifts a pause or a quarantine. */
  resume(name: string): void;
  /** For good. */
  retire(name: string): void;
}

export interface LoopApi {
  /** Loads a folder of `.pia` agents. A relative path starts at the workspace. Nothing ticks until the loop is run. */
  loop(folder: string, options?: LoopOptions): Promise<Loop>;
  /** Pauses, resumes or retires an agent in whichever process runs it, now or later. Gives its actor. */
  steer(name: string, order: Order): Promise<string>;
  /** Sends an event to the agents on a channel, in whichever process runs them. */
  emit(channel: string): Promise<void>;
}
