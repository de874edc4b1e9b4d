import { misuse, SafeworldError } from "../protocol/errors.ts";
import { type Finding, isError } from "../protocol/findings.ts";
import { compileGate } from "./compile.ts";
import { defaultGate } from "./default.ts";
import { readPolicyObject, readPolicyText } from "./read.ts";
import type { Policy } from "./schema.ts";
import { toSpec } from "./spec.ts";
import type { Gate, GateOptions } from "./types.ts";

export { DEFAULT_POLICY_TEXT } from "./default.ts";
export { checkRegistration, postureRefusal } from "./governance.ts";
export type { Policy, PolicyRule } from "./schema.ts";

/** The gate for a policy, given as YAML text or a plain object. With none, it is the default grant. */
export function createGate(source?: Policy | string, options: GateOptions = {}): Gate {
  const { protect: _, ...unknown } = options;
  for (const key in unknown) misuse(`createGate: there is no option '${key}'. The only one is protect.`);
  if (source === undefined) return defaultGate(options);
  const { policy, findings } = typeof source === "string" ? readPolicyText(source) : readPolicyObject(source);
  if (!policy || findings.some(isError)) throw new SafeworldError("INVALID_FILE", "The policy is invalid.", findings);
  return compileGate(toSpec(policy, options));
}

/** Every mistake in a policy's YAML text, by line. */
export function checkPolicy(text: string): Finding[] {
  return readPolicyText(text).findings;
}
