import type { ZodType } from "zod";
import type { Limits } from "../protocol/limits.ts";
import type { Refusal } from "../protocol/refusals.ts";
import type { PlanSummary, WorkbenchHandle } from "../workbench/workbench.ts";

export interface ToolOptions {
  /** Whose grant the tools use. The default is `model`. */
  actor?: string;
  /** Without one, the tools get a new one, which lasts across their calls. */
  workbench?: WorkbenchHandle;
  /** Leaves out `write` and `edit`, and refuses every write and effect of `run_code` and `bash`. */
  readOnly?: boolean;
  /** `run_code` keeps its variables and imports from call to call, and gives its last expression. */
  interpreter?: boolean;
  /** For each call. */
  limits?: Partial<Limits>;
  /** For host functions, as a run's is. */
  context?: unknown;
}

export interface ToolResult {
  ok: boolean;
  /** What the model is told. */
  text: string;
  /** A picture that `read` was asked for. */
  image?: { mediaType: string; base64: string };
  refusals: Refusal[];
}

export interface Tool {
  name: string;
  description: string;
  input: ZodType;
  /** It cannot add to the plan. */
  readOnly: boolean;
  /** Takes whatever a model sent. Bad input, a refusal and a guest's failure are results, not rejections. */
  call(input: unknown, signal?: AbortSignal): Promise<ToolResult>;
}

export interface Toolbox {
  /** None of them commits. */
  tools: Tool[];
  /** The plan as it now stands, or null if there is nothing to commit. */
  plan(): PlanSummary | null;
}

export interface ToolApi {
  /** The tools that MCP and `safeworld/ai` serve, on one workbench. Its plan is saved after each call. */
  tools(options?: ToolOptions): Promise<Toolbox>;
}
