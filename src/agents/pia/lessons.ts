import { type Fact, FactSet } from "../../protocol/agent-memory.ts";

/** The difference between two memories. */
export interface Lesson {
  learned: Fact[];
  forgotten: Fact[];
}

export const NO_LESSON: Lesson = { learned: [], forgotten: [] };

export function lessonBetween(before: Fact[], after: Fact[]): Lesson {
  return { learned: lacking(before, after), forgotten: lacking(after, before) };
}

function lacking(known: Fact[], facts: Fact[]): Fact[] {
  const memory = new FactSet(known);
  return facts.filter((fact) => !memory.has(...fact));
}

export function isBlank({ learned, forgotten }: Lesson): boolean {
  return learned.length + forgotten.length === 0;
}

/** One lesson after another, as one. */
export function combined(lessons: Lesson[]): Lesson {
  const [learned, forgotten] = [new FactSet(), new FactSet()];
  const note = (fact: Fact, list: FactSet, opposite: FactSet): void => {
    if (opposite.has(...fact)) opposite.forget(...fact);
    else list.learn(...fact);
  };
  for (const lesson of lessons) {
    for (const fact of lesson.forgotten) note(fact, forgotten, learned);
    for (const fact of lesson.learned) note(fact, learned, forgotten);
  }
  return { learned: learned.facts(), forgotten: forgotten.facts() };
}

export function applied(facts: Fact[], { learned, forgotten }: Lesson): Fact[] {
  return new FactSet([...lacking(forgotten, facts), ...learned]).facts();
}

/** Takes a lesson back. Where a value that it learned has itself been replaced since, the older one stays gone. */
export function rewound(facts: Fact[], { learned, forgotten }: Lesson): Fact[] {
  const topic = ([subject, predicate]: Fact): string => JSON.stringify([subject, predicate]);
  const stillKnown = new Set(lacking(learned, facts).map(topic));
  const replaced = new Set(lacking(facts, learned).map(topic)).intersection(stillKnown);
  return applied(facts, { learned: forgotten.filter((fact) => !replaced.has(topic(fact))), forgotten: learned });
}
