import { DELEGATION, type Decider, delegated } from "./delegation.ts";
import {
  authorityRefusal,
  BUILT_IN_ACTIONS,
  BUILT_IN_ACTORS,
  decision,
  NARROWER_ACTIONS,
  NO_RULE,
  postureRefusal,
  UNLISTED_ACTOR,
} from "./governance.ts";
import { LIST_GUARD, readGuard, writeGuard } from "./guards.ts";
import { HostTable, NameTable, NewFolderTable, PathTable, Rule, type Table } from "./rules.ts";
import type { ActorProfile, Decision, Gate, GateSpec, Request } from "./types.ts";

/** Actors' names come from outside, so what is kept for them is bounded. */
const MAX_TABLES_KEPT = 100_000;
const MALFORMED = decision("deny", "bad-request", "A request needs an actor, an action and any resource as text.");

/** The patterns that cover `name`, the closest first: `a:b:c`, `a:b:*`, `a:*`, `*`. */
export function patternsFor(name: string, separator: ":" | "."): string[] {
  const patterns = [name];
  for (let at = name.length - 1; at > 0; at--) if (name[at] === separator) patterns.push(`${name.slice(0, at + 1)}*`);
  return [...patterns, "*"];
}

function declaredAs(action: string): string {
  return NARROWER_ACTIONS.get(action) ?? action;
}

function undeclared(action: string): Decision {
  const reason = `The action '${action}' is not declared. Give it a risk under actions in the policy${action.includes(".") ? ", or connect its MCP server (--servers FILE)" : ""}.`;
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
  const guardOnWrites = writeGuard(spec.protect);
  const readingGuards = new Map([
    ["fs.list", LIST_GUARD],
    ["fs.read", readGuard(spec.protect)],
  ]);
  /** By actor, then by action, each made when it is first needed. Maps measure slower here. */
  let tables: Record<string, Record<string, Decider>> = Object.create(null);
  let tablesKept = 0;
  /** Checks come in long series for one actor. */
  let lastActor: string | undefined;
  let lastTables: Record<string, Decider> | undefined;

  function profileOf(actor: string): ActorProfile {
    const [holder = actor] = actor.split(DELEGATION);
    const listed = patternsFor(holder, ":").find((pattern) => actors.has(pattern));
    return (listed !== undefined && actors.get(listed)) || UNLISTED_ACTOR;
  }

  function newTable(actor: string, asked: string, risk: number): Table {
    const action = declaredAs(asked);
    const whats = new Set([asked === "fs.list" ? asked : action, ...patternsFor(action, ".")]);
    const keys = [...whats].flatMap((what) => patternsFor(actor, ":").map((who) => `${what} ${who}`));
    const own = keys.flatMap((key) => rules.get(key) ?? []);
    const reason = `No rule allows '${actor}' to use ${action} here. Add one under rules in the policy.`;
    const answers = {
      unmatched: decision("deny", NO_RULE, reason),
      overruled: authorityRefusal(actor, profileOf(actor).authority, action, risk),
    };
    if (asked === "fs.mkdir") return new NewFolderTable(own, answers, guardOnWrites);
    if (action.startsWith("fs.")) return new PathTable(own, answers, readingGuards.get(asked) ?? guardOnWrites);
    return action.startsWith("http.") ? new HostTable(own, answers) : new NameTable(own, answers);
  }

  function addTable(actor: string, action: string): Decider | undefined {
    const profile = actions.get(declaredAs(action));
    if (!profile) return undefined;
    // In `parent > child`, only the parent's authority is checked.
    const chain = actor
      .split(DELEGATION)
      .map((name, depth): Decider => newTable(name, action, depth === 0 ? profile.risk : 0));
    const table = chain.reduce(delegated);
    if (++tablesKept % MAX_TABLES_KEPT === 0) tables = Object.create(null);
    lastTables = tables[actor] ??= Object.create(null) as Record<string, Decider>;
    lastTables[action] = table;
    return table;
  }

  function tableFor(actor: string, action: string): Decider | undefined {
    if (actor !== lastActor) {
      lastActor = actor;
      lastTables = tables[actor];
    }
    return lastTables?.[action] ?? addTable(actor, action);
  }

  function check(request: Request): Decision {
    try {
      const { actor, action, resource = "" } = request;
      if (typeof actor !== "string" || typeof action !== "string" || typeof resource !== "string") return MALFORMED;
      return tableFor(actor, action)?.decide(resource) ?? undeclared(action);
    } catch {
      // An error while deciding is a denial.
      return MALFORMED;
    }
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
    checkAction: (actor, action) => tableFor(actor, action)?.bestAnswer() ?? undeclared(action),
    checkCommitter,
    checkPosture,
    actor: (name) => ({ ...profileOf(name) }),
    action(name) {
      const profile = actions.get(declaredAs(name));
      return profile && { ...profile };
    },
    unattended: spec.unattended,
    spec,
  };
}
