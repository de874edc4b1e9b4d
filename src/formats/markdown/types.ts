import type { Usage } from "../../model/usage.ts";
import type { Failure } from "../../protocol/errors.ts";
import type { Finding } from "../../protocol/findings.ts";
import type { RunOptions, RunResult } from "../../run/types.ts";
import type { ToolResult } from "../../tools/types.ts";

/** Whose agents load, besides the shipped ones. A project's are a stranger's files, so the default is `user`. */
export type AgentScope = "user" | "project" | "both";

export type AgentSource = "shipped" | "user" | "project";

export interface AgentOptions {
  scope?: AgentScope;
  /** A person typed the name, so it may be a project's agent. Its subagents still follow `scope`. */
  namedByPerson?: boolean;
  /** For a whole turn: one task, with all its tool calls and subagents. */
  deadlineMs?: number;
  /** Requests to the model for one task. A file's `maxTurns` can only lower it. */
  maxSteps?: number;
  /** The refused calls at which a turn ends, its subagents' included. */
  maxRefusedCalls?: number;
  /** The most that the model may write in one step. The default is the provider's, or the model's own maximum. */
  maxOutputTokens?: number;
  onEvent?(event: AgentEvent): void;
}

export interface AgentUsage extends Usage {
  /** Tasks taken, by the agent and by its subagents. */
  turns: number;
  toolCalls: number;
  busyMs: number;
}

/** `agent` names an instance, such as `scout#1`. `depth` is 0 for the one that the caller started. */
export type AgentEvent = { agent: string; depth: number } & (
  | { type: "warning"; finding: Finding }
  | { type: "task"; task: string; source: AgentSource }
  | { type: "call"; tool: string; input: unknown }
  | { type: "result"; tool: string; result: ToolResult }
  | { type: "answer"; text: string }
  | { type: "failure"; error: Failure }
  | { type: "meter"; usage: AgentUsage }
);

export type AgentResult = RunResult & {
  /** The answer. */
  value: string | null;
  usage: AgentUsage;
  /** What the file asks for and does not get, such as a tool that we lack. */
  warnings: Finding[];
};

/** One conversation on one workbench, until it is closed. */
export interface AgentSession extends AsyncDisposable {
  /** Summed over every turn so far. */
  readonly usage: AgentUsage;
  /** One turn. Rejects only if the session is closed or busy, or has no model. */
  ask(task: string, options?: { signal?: AbortSignal }): Promise<AgentResult>;
  /** Stops any turn in progress. The plan stays. */
  close(): Promise<void>;
}

export type SpawnOptions = AgentOptions &
  Pick<RunOptions, "agent" | "file" | "model" | "actor" | "workbench" | "limits" | "context">;

export interface AgentListing {
  /** Each name once, under the source that won it, in order of name. */
  agents: {
    name: string;
    description: string;
    source: AgentSource;
    file: string;
    tools: string[];
    warnings: Finding[];
  }[];
  /** The files that could not load. */
  invalid: { source: AgentSource; file: string; findings: Finding[] }[];
  /** How many of the project's files the scope left out. */
  outOfScope: number;
}

export interface AgentApi {
  agents(options?: { scope?: AgentScope }): Promise<AgentListing>;
  /** Starts a Markdown agent that remembers from one task to the next. */
  spawn(options: SpawnOptions): Promise<AgentSession>;
}
