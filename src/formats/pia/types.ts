import type { RunResult } from "../../run/types.ts";
import type { Fact } from "../../util/facts.ts";

export interface TraceEntry {
  /** An llm agent has one entry, named `proposes`. */
  skill: string;
  /** `ran` without `verified` is a failed verify. `failed` is a throw or a limit. */
  decision: "ran" | "skipped" | "refused" | "failed";
  verified: boolean;
  why: string;
}

/** One tick. It is `ok` unless a skill failed or was refused, and `plan` holds the others' work even then. */
export type TickResult = RunResult & {
  /** The number of skills that verified. */
  value: number;
  agent: string;
  actor: string;
  trace: TraceEntry[];
  /** All that the agent knows after the tick. */
  memory: Fact[];
  /** The part of that which is new. */
  learned: Fact[];
  /** Did the tick change the memory or the plan? */
  changed: boolean;
};

/** Why the loop leaves an agent alone. */
export interface Hold {
  state: "paused" | "quarantined" | "retired";
  reason: string;
}
