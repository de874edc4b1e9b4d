import { compileGate } from "./compile.ts";
import { BUILT_IN_ACTORS } from "./governance.ts";
import type { Gate, GateOptions, RuleSpec } from "./types.ts";

export const DEFAULT_POLICY_TEXT = `# A policy is the whole grant: what no rule allows is refused.
# Deny beats prompt, prompt beats allow, and the order of rules never matters.
# Secrets, .git and agent folders stay guarded unless a rule allows the exact path.
rules:
  - { action: fs.read, resource: "**", verdict: allow }
  - { action: fs.write, resource: "**", verdict: allow }
  # - { action: fs.write, resource: "migrations/**", verdict: prompt }
  # - { action: http.get, resource: api.example.com, verdict: allow }
  # - { actor: billing, action: send-invoice, verdict: prompt }

# Your own actions. Risk goes from 1 to 4.
# actions:
#   send-invoice: { risk: 3, reversibility: compensable }

# An actor that is not listed is sandboxed and advisory.
# actors:
#   billing: { kind: pi, posture: trusted, authority: autonomous }

# What may be committed with no person present.
# commit: { under: [reports], maxOperations: 500 }
`;

export function defaultGrant(action: string, reason: string): RuleSpec {
  return { actor: "*", action, verdict: "allow", rule: "default-grant", reason };
}

/** The gate when there is no policy. Every command starts through here, so it loads no schema and no YAML. */
export function defaultGate({ protect = [] }: GateOptions = {}): Gate {
  return compileGate({
    actions: [],
    actors: [],
    committers: [...BUILT_IN_ACTORS.keys()],
    rules: [
      defaultGrant("fs.read", "With no policy, the workspace may be read."),
      defaultGrant("fs.write", "With no policy, writes may be rehearsed."),
    ],
    protect: [...protect],
    isDefault: true,
  });
}
