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
} from "./agents/loop/types.ts";
export type * from "./agents/markdown/types.ts";
export type { TickResult, TraceEntry } from "./agents/pia/types.ts";
export { startWorker } from "./api/sandboxes.ts";
export type { CheckResult, Runtime, RuntimeOptions, Worker, WorkerOptions } from "./api/types.ts";
export type { CallContext, EffectContext, EffectFunction, HostFunction, Query } from "./core/functions.ts";
export type * from "./core/plans/index.ts";
export type { ApprovalRequest, Approve } from "./core/prompts.ts";
export type { Logger, RunOptions, RunResult } from "./core/types.ts";
export type { PlanSummary, WorkbenchHandle as Workbench } from "./core/workbench.ts";
export { checkPolicy, checkRegistration, createGate, DEFAULT_POLICY_TEXT, type Policy } from "./gate/index.ts";
export type { Decision, Gate, Request, Scope } from "./gate/types.ts";
export type { Fact, Memory } from "./protocol/agent-memory.ts";
export { type ErrorCode, type Failure, SafeworldError } from "./protocol/errors.ts";
export type { Finding } from "./protocol/findings.ts";
export { DEFAULT_LIMITS, type Limits } from "./protocol/limits.ts";
export type { Refusal } from "./protocol/refusals.ts";
export { createRuntime } from "./runtime.ts";
export type { Diagnosis } from "./sandbox/types.ts";
export type * from "./tools/types.ts";
