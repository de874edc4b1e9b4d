import { type Fact, FactSet } from "../../util/facts.ts";

/** The difference between two memories. */
export interface Delta {
  learned: Fact[];
  forgotten: Fact[];
}

export const NO_DELTA: Delta = { learned: [], forgotten: [] };

export function deltaBetween(before: Fact[], after: Fact[]): Delta {
  return { learned: lacking(before, after), forgotten: lacking(after, before) };
}

function lacking(known: Fact[], facts: Fact[]): Fact[] {
  const memory = new FactSet(known);
  return facts.filter((fact) => !memory.has(...fact));
}

export function isBlank({ learned, forgotten }: Delta): boolean {
  return learned.length + forgotten.length === 0;
}

/** One delta after another, as one. */
export function combined(deltas: Delta[]): Delta {
  const [learned, forgotten] = [new FactSet(), new FactSet()];
  const note = (fact: Fact, list: FactSet, opposite: FactSet): void => {
    if (opposite.has(...fact)) opposite.forget(...fact);
    else list.learn(...fact);
  };
  for (const delta of deltas) {
    for (const fact of delta.forgotten) note(fact, forgotten, learned);
    for (const fact of delta.learned) note(fact, learned, forgotten);
  }
  return { learned: learned.facts(), forgotten: forgotten.facts() };
}

export function applied(facts: Fact[], { learned, forgotten }: Delta): Fact[] {
  return new FactSet([...lacking(forgotten, facts), ...learned]).facts();
}

/** Takes a delta back. Where a value that it learned has itself been replaced since, the older one stays gone. */
export function rewound(facts: Fact[], { learned, forgotten }: Delta): Fact[] {
  const topic = ([subject, predicate]: Fact): string => JSON.stringify([subject, predicate]);
  const stillKnown = new Set(lacking(learned, facts).map(topic));
  const replaced = new Set(lacking(facts, learned).map(topic)).intersection(stillKnown);
  return applied(facts, { learned: forgotten.filter((fact) => !replaced.has(topic(fact))), forgotten: learned });
}
