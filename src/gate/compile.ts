import {
  authorityRefusal,
  BUILT_IN_ACTIONS,
  BUILT_IN_ACTORS,
  decision,
  postureRefusal,
  UNLISTED_ACTOR,
} from "./governance.ts";
import { guardRead, guardWrite } from "./guards.ts";
import { bestAnswer, type Decider, hostDecider, nameDecider, pathDecider, Rule, type Table } from "./rules.ts";
import type { ActorProfile, Decision, Gate, GateSpec, Request } from "./types.ts";

const STRICTNESS = { deny: 0, prompt: 1, allow: 2 };
/** Actors' names come from outside, so what is kept for them is bounded. */
const MAX_ACTORS_KEPT = 50_000;
const MALFORMED = decision("deny", "bad-request", "A request needs an actor, an action and any resource as text.");

/** The patterns that cover `name`, the closest first: `a:b:c`, `a:b:*`, `a:*`, `*`. */
export function patternsFor(name: string, separator: ":" | "."): string[] {
  const patterns = [name];
  for (let at = name.length - 1; at > 0; at--) if (name[at] === separator) patterns.push(`${name.slice(0, at + 1)}*`);
  return [...patterns, "*"];
}

/** Ties go by id, so that not even the rule that is cited depends on the policy's order. */
function strictestFirst({ decision: a }: Rule, { decision: b }: Rule): number {
  return STRICTNESS[a.verdict] - STRICTNESS[b.verdict] || (a.rule < b.rule ? -1 : Number(a.rule > b.rule));
}

function declaredAs(action: string): string {
  return action === "fs.list" ? "fs.read" : action;
}

function undeclared(action: string): Decision {
  const reason = `The action '${action}' is not declared. Give it a risk under actions in the policy.`;
  return decision("deny", "undeclared-action", reason);
}

export function compileGate(spec: GateSpec): Gate {
  const actions = new Map([...BUILT_IN_ACTIONS, ...spec.actions]);
  const actors = new Map([...BUILT_IN_ACTORS, ...spec.actors]);
  const committers = new Set(spec.committers);
  const rules = Map.groupBy(
    spec.rules.map((rule) => new Rule(rule)),
    ({ spec }) => `${spec.action} ${spec.actor}`,
  );
  const writeGuard = guardWrite(spec.protect);
  const deciders = new Map<string, Map<string, Decider>>();

  function profileOf(actor: string): ActorProfile {
    const listed = patternsFor(actor, ":").find((pattern) => actors.has(pattern));
    return (listed !== undefined && actors.get(listed)) || UNLISTED_ACTOR;
  }

  function tableFor(actor: string, asked: string): Table | undefined {
    const action = declaredAs(asked);
    const profile = actions.get(action);
    if (!profile) return undefined;
    const whats = new Set([asked, ...patternsFor(action, ".")]);
    const keys = [...whats].flatMap((what) => patternsFor(actor, ":").map((who) => `${what} ${who}`));
    const reason = `No rule allows '${actor}' to use ${action} here. Add one under rules in the policy.`;
    return {
      rules: keys.flatMap((key) => rules.get(key) ?? []).sort(strictestFirst),
      unmatched: decision("deny", "no-rule", reason),
      overruled: authorityRefusal(actor, profileOf(actor).authority, action, profile.risk),
    };
  }

  function deciderFor(action: string, table: Table): Decider {
    if (action === "fs.list") return pathDecider(table, undefined);
    if (action.startsWith("fs.")) return pathDecider(table, action === "fs.read" ? guardRead : writeGuard);
    return action.startsWith("http.") ? hostDecider(table) : nameDecider(table);
  }

  function firstCheck(actor: string, action: string, resource: string): Decision {
    if (typeof actor !== "string" || typeof action !== "string") return MALFORMED;
    const table = tableFor(actor, action);
    if (!table) return undeclared(action);
    const decide = deciderFor(action, table);
    if (deciders.size >= MAX_ACTORS_KEPT) deciders.clear();
    deciders.set(actor, (deciders.get(actor) ?? new Map<string, Decider>()).set(action, decide));
    return decide(resource);
  }

  function check(request: Request): Decision {
    try {
      const { actor, action, resource = "" } = request;
      if (typeof resource !== "string") return MALFORMED;
      const decide = deciders.get(actor)?.get(action);
      return decide ? decide(resource) : firstCheck(actor, action, resource);
    } catch {
      // Invariant 5: an error while deciding is a denial.
      return MALFORMED;
    }
  }

  function checkAction(actor: string, action: string): Decision {
    const table = tableFor(actor, action);
    return table ? bestAnswer(table) : undeclared(action);
  }

  function checkCommitter(actor: string): Decision {
    if (profileOf(actor).kind === "llm") {
      const reason = `'${actor}' is a model, which is never effectful. It may propose a plan for another to commit.`;
      return decision("deny", "no-llm-effectful", reason);
    }
    if (committers.has(actor)) return decision("allow", "effectful", `'${actor}' is effectful, so it may commit.`);
    const reason = `'${actor}' is not effectful, so it cannot commit. A committer is listed by name under actors in the policy, with kind: pi or human.`;
    return decision("deny", "not-effectful", reason);
  }

  function checkPosture(actor: string, action: string): Decision {
    const profile = actions.get(action);
    if (!profile) return undeclared(action);
    const { posture } = profileOf(actor);
    // The built-in actions that have no class are queries. Of any other, we must assume the worst.
    const reversibility = profile.reversibility ?? (BUILT_IN_ACTIONS.has(action) ? "reversible" : "irreversible");
    const refusal = postureRefusal(posture, reversibility);
    return refusal === undefined
      ? decision("allow", "posture", `The posture ${posture} covers ${reversibility} work.`)
      : decision("deny", "posture", `'${actor}' proposes ${action}. ${refusal}`);
  }

  return {
    check,
    checkAction,
    checkCommitter,
    checkPosture,
    actor: (name) => ({ ...profileOf(name) }),
    action: (name) => structuredClone(actions.get(declaredAs(name))),
    unattended: spec.unattended,
    spec,
  };
}
