// Keeps an agent's memory in step with what becomes of its plans. A commit, discard or undo only records a decision in
// the ledger, and the next reader of the memory applies it. So it does not matter which process decided, or when.
import { misuse } from "../../protocol/errors.ts";
import type { AgentLedger, PlanDecision } from "../../run/agent-ledger.ts";
import type { Fact } from "../../util/facts.ts";
import { applied, combined, type Delta, deltaBetween, isBlank, NO_DELTA, rewound } from "./deltas.ts";
import type { AgentStore, Beliefs } from "./store.ts";
import type { Hold } from "./types.ts";

/** Past this many, the oldest two are merged. The ledger forgets superseded plans at about the same age. */
const MAX_STAKES = 256;

function stored(store: AgentStore): Beliefs {
  return store.get("beliefs") ?? { revision: 0, facts: [], seeds: [], stakes: [] };
}

function unappliedDecisions({ ledger }: AgentStore, { bench }: Beliefs): PlanDecision[] {
  return bench ? ledger.decisions(bench.id, bench.decided) : [];
}

function save(store: AgentStore, beliefs: Beliefs): Beliefs {
  const next = { ...beliefs, revision: beliefs.revision + 1 };
  store.put("beliefs", next);
  return next;
}

export function waitingPlan({ stakes }: Beliefs): string | undefined {
  return stakes.at(-1)?.plan;
}

/** The beliefs, with every decision so far applied. With `seeds`, an edit to the file's `memory` is applied too. */
export function currentBeliefs(store: AgentStore, seeds?: Fact[]): Beliefs {
  const isEdited = (beliefs: Beliefs): boolean =>
    seeds !== undefined && (beliefs.revision === 0 || JSON.stringify(beliefs.seeds) !== JSON.stringify(seeds));
  const found = stored(store);
  if (!isEdited(found) && unappliedDecisions(store, found).length === 0) return found;

  return store.ledger.transaction(() => {
    const beliefs = stored(store);
    for (const decision of unappliedDecisions(store, beliefs)) applyDecision(store, beliefs, decision);
    if (seeds) Object.assign(beliefs, { seeds, facts: applied(beliefs.facts, deltaBetween(beliefs.seeds, seeds)) });
    return save(store, beliefs);
  });
}

/** Why the loop must leave the agent alone, if it must. A decision that nobody has looked at yet counts too. */
export function holdOn(store: AgentStore): Hold | undefined {
  currentBeliefs(store);
  return store.get("hold");
}

export function refuseRetired(store: AgentStore): void {
  if (holdOn(store)?.state !== "retired") return;
  misuse(`${store.actor} is retired for good. Give the agent another name.`);
}

/** Are these still the stored beliefs, with no decision waiting and no commit of the agent's under way? */
export function areCurrent(store: AgentStore, beliefs: Beliefs): boolean {
  if (beliefs.bench && store.ledger.isBeingCommitted(beliefs.bench.id)) return false;
  return stored(store).revision === beliefs.revision && unappliedDecisions(store, beliefs).length === 0;
}

function applyDecision(store: AgentStore, beliefs: Beliefs, { seq, plan, status, successor }: PlanDecision): void {
  if (beliefs.bench) beliefs.bench.decided = seq;
  if (status === "committed") {
    const delta = settle(store, beliefs, plan);
    if (!isBlank(delta)) store.put(`plan/${plan}`, delta);
    return;
  }

  if (status === "rebased" && successor) {
    for (const stake of beliefs.stakes) if (stake.plan === plan) stake.plan = successor;
    return;
  }

  // The discard of an older plan spares the ticks that came after it.
  const sparesLater = status === "discarded" && beliefs.stakes.slice(0, -1).some((stake) => stake.plan === plan);
  const rest = sparesLater && beliefs.bench ? store.ledger.waitingPlan(beliefs.bench.id) : successor;
  // The waiting plans were built on the one that a person has now reversed, so their facts go too.
  rewindStakes(beliefs);
  if (status === "undone") {
    if (beliefs.bench) store.ledger.withdrawPlans(beliefs.bench.id);
    beliefs.facts = rewound(beliefs.facts, store.get(`plan/${plan}`) ?? NO_DELTA);
    store.delete(`plan/${plan}`);
  }
  if (rest) beliefs.stakes = [{ ...NO_DELTA, plan: rest }];
  const what = status === "rejected" ? `Part of its plan ${plan} was rejected.` : `Its plan ${plan} was ${status}.`;
  if (store.get("hold")?.state !== "retired") store.put("hold", { state: "paused", reason: what });
}

/** Makes the facts that were learned up to a committed plan permanent, and returns them. */
function settle({ ledger }: AgentStore, beliefs: Beliefs, plan: string): Delta {
  const { withdrawn, bench } = beliefs;
  if (withdrawn?.plan !== plan || !bench)
    return combined(beliefs.stakes.splice(0, countStakesUpTo(ledger, beliefs, plan)));
  // A person committed the stale plan after all, so the work that the agent has redone since is dropped.
  rewindStakes(beliefs);
  ledger.withdrawPlans(bench.id);
  beliefs.facts = applied(beliefs.facts, withdrawn);
  beliefs.withdrawn = undefined;
  return withdrawn;
}

/** A plan with no stake is the remainder that a commit left of another plan. It includes every earlier stake. */
function countStakesUpTo(ledger: AgentLedger, { stakes }: Beliefs, plan: string): number {
  const madeAt = (id: string): number => ledger.plan(id)?.createdAt ?? 0;
  const own = stakes.findIndex((stake) => stake.plan === plan);
  return 1 + (own >= 0 ? own : stakes.findLastIndex((stake) => madeAt(stake.plan) <= madeAt(plan)));
}

function rewindStakes(beliefs: Beliefs): void {
  beliefs.facts = rewound(beliefs.facts, combined(beliefs.stakes));
  beliefs.stakes = [];
}

/** Takes back a stale plan and what was learned with it. Call it in a transaction in which `areCurrent` holds. */
export function withdraw(store: AgentStore, beliefs: Beliefs, plan: string): Beliefs {
  const next = { ...beliefs, withdrawn: { ...combined(beliefs.stakes), plan } };
  rewindStakes(next);
  if (beliefs.bench) store.ledger.withdrawPlans(beliefs.bench.id);
  return save(store, next);
}

/** Stores `facts` with the plan that now waits, if one does. Call it in a transaction in which `areCurrent` holds. */
export function believe(store: AgentStore, beliefs: Beliefs, facts: Fact[], plan: string | undefined): Beliefs {
  const delta = deltaBetween(beliefs.facts, facts);
  if (plan === waitingPlan(beliefs) && isBlank(delta)) return beliefs;
  if (plan === undefined) return save(store, { ...beliefs, facts, stakes: [] });

  const stakes = [...beliefs.stakes, { ...delta, plan }];
  const merge = (at: number): void => {
    const pair = stakes.slice(at, at + 2);
    stakes.splice(at, 2, { ...combined(pair), plan: pair[1]?.plan ?? plan });
  };
  if (plan === waitingPlan(beliefs)) merge(stakes.length - 2);
  if (stakes.length > MAX_STAKES) merge(0);
  const id = store.ledger.plan(plan)?.workbench ?? "";
  const bench = { id, plan, decided: beliefs.bench?.id === id ? beliefs.bench.decided : 0 };
  return save(store, { ...beliefs, facts, stakes, bench });
}
