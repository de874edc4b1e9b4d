import { resolveLimits } from "../host/limits.ts";
import type { Limits } from "../protocol/limits.ts";

/** A model's call may be a whole check of a project, such as `tsc`, for which a script's defaults are too small. */
const TOOL_DEFAULTS: Partial<Limits> = { timeoutMs: 120_000, memoryMb: 1024 };

/** The limits of one tool call. Any that the host or the caller set holds. */
export function toolLimits(...chosen: (Partial<Limits> | undefined)[]): Limits {
  return resolveLimits(TOOL_DEFAULTS, ...chosen);
}
