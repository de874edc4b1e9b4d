import type {
  ActionProfile,
  ActorProfile,
  Authority,
  Decision,
  Gate,
  Posture,
  Reversibility,
  Verdict,
} from "./types.ts";

/** In rising order: an authority covers the risk tiers up to its position. */
export const AUTHORITIES = ["advisory", "delegated", "autonomous", "emergency-override"] as const;
export const REVERSIBILITIES = ["reversible", "compensable", "irreversible"] as const;
/** In rising order: a posture covers the reversibility classes up to its position. */
export const POSTURES = ["sandboxed", "external", "trusted"] as const;

export const BUILT_IN_ACTIONS: ReadonlyMap<string, ActionProfile> = new Map([
  ["fs.read", { risk: 1 }],
  ["fs.write", { risk: 1, reversibility: "reversible" }],
  ["ai.prompt", { risk: 1 }],
  ["http.get", { risk: 1 }],
  ["http.head", { risk: 1 }],
  ["http.post", { risk: 2, reversibility: "irreversible" }],
  ["http.put", { risk: 2, reversibility: "irreversible" }],
  ["http.patch", { risk: 2, reversibility: "irreversible" }],
  ["http.delete", { risk: 2, reversibility: "irreversible" }],
]);

/** Each has the risk of the action that it is a part of, and follows that one's rules. */
export const NARROWER_ACTIONS: ReadonlyMap<string, string> = new Map([
  ["fs.list", "fs.read"],
  ["fs.mkdir", "fs.write"],
]);

export const BUILT_IN_ACTORS: ReadonlyMap<string, ActorProfile> = new Map([
  ["host", { kind: "pi", posture: "trusted", authority: "emergency-override" }],
  ["person", { kind: "human", posture: "trusted", authority: "emergency-override" }],
]);

export const UNLISTED_ACTOR: ActorProfile = { kind: "tool", posture: "sandboxed", authority: "advisory" };

/** The rule of a decision that no rule made. */
export const NO_RULE = "no-rule";

/** Frozen, because one decision answers many checks. */
export function decision(verdict: Verdict, rule: string, reason: string): Decision {
  return Object.freeze({ verdict, rule, reason });
}

export function authorityRefusal(
  actor: string,
  authority: Authority,
  action: string,
  risk: number,
): Decision | undefined {
  const covered = AUTHORITIES.indexOf(authority) + 1;
  if (risk <= covered) return undefined;
  return decision(
    "deny",
    "authority",
    `${action} has risk ${risk}, but '${actor}' has ${authority} authority, which covers risk ${covered}. ` +
      `Give it authority: ${AUTHORITIES[risk - 1]} under actors in the policy.`,
  );
}

/** Why this posture may not do work of this class, if it may not. */
export function postureRefusal(posture: Posture, reversibility: Reversibility): string | undefined {
  const covered = POSTURES.indexOf(posture);
  const needed = REVERSIBILITIES.indexOf(reversibility);
  if (needed <= covered) return undefined;
  const classes = REVERSIBILITIES.slice(0, covered + 1).join(" and ");
  const enough = POSTURES.slice(needed).join(" or ");
  return `The posture ${posture} covers only ${classes} work, and this is ${reversibility}. That takes the posture ${enough}.`;
}

/** An effect whose action states no reversibility counts as irreversible. */
export function canBeTakenBack(gate: Gate, action: string): boolean {
  return (gate.action(action)?.reversibility ?? "irreversible") !== "irreversible";
}

export interface Registration {
  name: string;
  coverage?: string;
  reversibility?: string;
}

/** May this agent be scheduled? It must say what it covers, and how far its work can be taken back. */
export function checkRegistration({ name, coverage, reversibility }: Registration): Decision {
  if (typeof coverage !== "string" || coverage.trim() === "") {
    return decision("deny", "AGENTLOOP-R4", `The agent '${name}' has no coverage statement. Say what it covers.`);
  }
  const stated = String(reversibility).trim().toLowerCase();
  if (!REVERSIBILITIES.some((known) => known === stated)) {
    const reason = `The agent '${name}' has no valid reversibility class. State one of: ${REVERSIBILITIES.join(", ")}.`;
    return decision("deny", "AGENTLOOP-R5", reason);
  }
  return decision("allow", "registration", `The agent '${name}' states its coverage, and is ${stated}.`);
}
