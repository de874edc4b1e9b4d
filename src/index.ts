export { createPool } from "./api/pools.ts";
export { createRuntime } from "./api/runtime.ts";
export { startWorker } from "./api/sandboxes.ts";
export type { CheckResult, Pool, PoolOptions, Runtime, RuntimeOptions, Worker, WorkerOptions } from "./api/types.ts";
export type * from "./formats/markdown/types.ts";
export type {
  AgentStatus,
  FolderFinding,
  Loop,
  LoopApi,
  LoopOptions,
  LoopTick,
  Order,
  Rescan,
  Until,
} from "./formats/pia/loop/types.ts";
export type { TickResult, TraceEntry } from "./formats/pia/types.ts";
export { checkPolicy, checkRegistration, createGate, DEFAULT_POLICY_TEXT, type Policy } from "./gate/index.ts";
export type { Decision, Gate, Request, Scope } from "./gate/types.ts";
export type { Logger } from "./host/environment.ts";
export type { CallContext, EffectContext, EffectFunction, HostFunction, JsonSchema, Query } from "./host/functions.ts";
export type { ApprovalRequest, Approve } from "./host/prompts.ts";
export type { McpClient, Server } from "./host/servers/types.ts";
export type * from "./plans/index.ts";
export { type ErrorCode, type Failure, SafeworldError } from "./protocol/errors.ts";
export type { Finding } from "./protocol/findings.ts";
export { DEFAULT_LIMITS, type Limits } from "./protocol/limits.ts";
export type { Refusal } from "./protocol/refusals.ts";
export type { RunUsage } from "./protocol/usage.ts";
export type { CellOptions, Interpreter, InterpreterOptions, Output, RunOptions, RunResult } from "./run/types.ts";
export type { Diagnosis } from "./sandbox/types.ts";
export type * from "./tools/types.ts";
export type { Fact, Memory } from "./util/facts.ts";
export type { PlanSummary, WorkbenchHandle as Workbench } from "./workbench/workbench.ts";
