import { AUTHORITIES } from "../../gate/governance.ts";
import type { Decision } from "../../gate/types.ts";
import type { Declaration } from "./declaration.ts";

/**
 * May a skill with this `effect` label go ahead? The file decides, because a label reaches nothing: whatever the skill
 * then does meets the host's gate.
 */
export function mayProceed({ name, governance }: Declaration, action: string): Decision {
  const { authority, risks, grants } = governance;
  const deny = (rule: string, reason: string): Decision => ({ verdict: "deny", rule, reason });
  const tier = risks.get(action);
  const level = authority === undefined ? 0 : AUTHORITIES.indexOf(authority) + 1;
  if (tier === undefined) return deny("pia-risk", `'${action}' has no risk tier. Give it one under governance.risks.`);
  if (!grants.includes(action)) {
    return deny("pia-permission", `'${name}' has no permission for '${action}'. Add it to governance.grants.`);
  }
  const standing = `'${action}' is of tier ${tier}, and '${name}' has ${authority ?? "no"} authority (level ${level}).`;
  if (level < tier)
    return deny("pia-authority", `${standing} It takes governance.authority: ${AUTHORITIES[tier - 1]}.`);
  return { verdict: "allow", rule: "pia-governance", reason: standing };
}
