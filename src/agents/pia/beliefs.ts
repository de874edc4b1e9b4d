import type { Ledger } from "../../ledger/index.ts";
import type { PlanDecision } from "../../ledger/plans.ts";
import type { Fact } from "../../protocol/agent-memory.ts";
import { SafeworldError } from "../../protocol/errors.ts";
import type { Beliefs, Dossier } from "./dossier.ts";
import { applied, combined, isBlank, type Lesson, lessonBetween, NO_LESSON, rewound } from "./lessons.ts";
import type { Hold } from "./types.ts";

/**
 * Keeps an agent's memory true to the world. Commits, discards and undos know nothing of agents: each leaves a decision
 * in the ledger, and whoever next reads the memory applies it. So it does not matter which process decided, or when.
 */

/** Older stakes are merged. The ledger forgets superseded plans at about the same age. */
const MAX_STAKES = 256;

function stored(dossier: Dossier): Beliefs {
  return dossier.get("beliefs") ?? { revision: 0, facts: [], seeds: [], stakes: [] };
}

function news({ ledger }: Dossier, { bench }: Beliefs): PlanDecision[] {
  return bench ? ledger.plans.decisions(bench.id, bench.decided) : [];
}

function store(dossier: Dossier, beliefs: Beliefs): Beliefs {
  const next = { ...beliefs, revision: beliefs.revision + 1 };
  dossier.put("beliefs", next);
  return next;
}

export function waitingPlan({ stakes }: Beliefs): string | undefined {
  return stakes.at(-1)?.plan;
}

/** The beliefs, with every decision so far applied. With `seeds`, an edit to the file's `memory` is applied too. */
export function currentBeliefs(dossier: Dossier, seeds?: Fact[]): Beliefs {
  const isEdited = (beliefs: Beliefs): boolean =>
    seeds !== undefined && (beliefs.revision === 0 || JSON.stringify(beliefs.seeds) !== JSON.stringify(seeds));
  const found = stored(dossier);
  if (!isEdited(found) && news(dossier, found).length === 0) return found;

  return dossier.ledger.transaction(() => {
    const beliefs = stored(dossier);
    for (const decision of news(dossier, beliefs)) adopt(dossier, beliefs, decision);
    if (seeds) Object.assign(beliefs, { seeds, facts: applied(beliefs.facts, lessonBetween(beliefs.seeds, seeds)) });
    return store(dossier, beliefs);
  });
}

/** Why the loop must leave the agent alone, if it must. A decision that nobody has looked at yet counts too. */
export function holdOn(dossier: Dossier): Hold | undefined {
  currentBeliefs(dossier);
  return dossier.get("hold");
}

export function refuseRetired(dossier: Dossier): void {
  if (holdOn(dossier)?.state !== "retired") return;
  throw new SafeworldError("BAD_USAGE", `${dossier.actor} is retired for good. Give the agent another name.`);
}

/** Are these still the stored beliefs, with no decision waiting and no commit of the agent's under way? */
export function areCurrent(dossier: Dossier, beliefs: Beliefs): boolean {
  const { commits, plans } = dossier.ledger;
  const isOurs = ({ plan }: { plan: string }): boolean => plans.get(plan)?.workbench === beliefs.bench?.id;
  if (beliefs.bench && commits.hasJournal() && commits.journals().some(isOurs)) return false;
  return stored(dossier).revision === beliefs.revision && news(dossier, beliefs).length === 0;
}

function adopt(dossier: Dossier, beliefs: Beliefs, { seq, plan, status, successor }: PlanDecision): void {
  if (beliefs.bench) beliefs.bench.decided = seq;
  if (status === "committed") {
    const lesson = settle(dossier, beliefs, plan);
    if (!isBlank(lesson)) dossier.put(`plan/${plan}`, lesson);
    return;
  }

  // What waits was built on what a person has now reversed.
  rewindStakes(beliefs);
  if (status === "undone") {
    if (beliefs.bench) dossier.ledger.plans.supersede(beliefs.bench.id);
    beliefs.facts = rewound(beliefs.facts, dossier.get(`plan/${plan}`) ?? NO_LESSON);
    dossier.delete(`plan/${plan}`);
  }
  if (successor) beliefs.stakes = [{ ...NO_LESSON, plan: successor }];
  const what = status === "rejected" ? `Part of its plan ${plan} was rejected.` : `Its plan ${plan} was ${status}.`;
  if (dossier.get("hold")?.state !== "retired") dossier.put("hold", { state: "paused", reason: what });
}

/** Makes what was learned up to a committed plan the agent's for good, and gives it. */
function settle({ ledger }: Dossier, beliefs: Beliefs, plan: string): Lesson {
  const { withdrawn, bench } = beliefs;
  if (withdrawn?.plan !== plan || !bench) return combined(beliefs.stakes.splice(0, stakesIn(ledger, beliefs, plan)));
  // The agent has redone that work in the meantime, and the redoing is what goes.
  rewindStakes(beliefs);
  ledger.plans.supersede(bench.id);
  beliefs.facts = applied(beliefs.facts, withdrawn);
  beliefs.withdrawn = undefined;
  return withdrawn;
}

/** A plan that the agent never saw is the rest of one that it did, left by a commit. It holds all that came before. */
function stakesIn({ plans }: Ledger, { stakes }: Beliefs, plan: string): number {
  const madeAt = (id: string): number => plans.get(id)?.createdAt ?? 0;
  const own = stakes.findIndex((stake) => stake.plan === plan);
  return 1 + (own >= 0 ? own : stakes.findLastIndex((stake) => madeAt(stake.plan) <= madeAt(plan)));
}

function rewindStakes(beliefs: Beliefs): void {
  beliefs.facts = rewound(beliefs.facts, combined(beliefs.stakes));
  beliefs.stakes = [];
}

/** Takes back a stale plan and what was learned with it. Call it in a transaction in which `areCurrent` holds. */
export function withdraw(dossier: Dossier, beliefs: Beliefs, plan: string): Beliefs {
  const next = { ...beliefs, withdrawn: { ...combined(beliefs.stakes), plan } };
  rewindStakes(next);
  if (beliefs.bench) dossier.ledger.plans.supersede(beliefs.bench.id);
  return store(dossier, next);
}

/** Stores `facts` with the plan that now waits, if one does. Call it in a transaction in which `areCurrent` holds. */
export function believe(dossier: Dossier, beliefs: Beliefs, facts: Fact[], plan: string | undefined): Beliefs {
  const lesson = lessonBetween(beliefs.facts, facts);
  if (plan === waitingPlan(beliefs) && isBlank(lesson)) return beliefs;
  if (plan === undefined) return store(dossier, { ...beliefs, facts, stakes: [] });

  const stakes = [...beliefs.stakes, { ...lesson, plan }];
  const merge = (at: number): void => {
    const pair = stakes.slice(at, at + 2);
    stakes.splice(at, 2, { ...combined(pair), plan: pair[1]?.plan ?? plan });
  };
  if (plan === waitingPlan(beliefs)) merge(stakes.length - 2);
  if (stakes.length > MAX_STAKES) merge(0);
  const id = dossier.ledger.plans.get(plan)?.workbench ?? "";
  const bench = { id, plan, decided: beliefs.bench?.id === id ? beliefs.bench.decided : 0 };
  return store(dossier, { ...beliefs, facts, stakes, bench });
}
