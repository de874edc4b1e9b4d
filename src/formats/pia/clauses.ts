import type { Clause, FunctionClause } from "./declaration.ts";
import { listOf, text, type YamlNode } from "./validator.ts";

export type Slot = "when" | "does" | "verify";

const TRIPLE = ["subject", "predicate", "object"];
const VERBS = new Map<string, { terms: string[]; slots: Slot[] }>([
  ["always", { terms: [], slots: ["when"] }],
  ["fact", { terms: TRIPLE, slots: ["when", "verify"] }],
  ["no-fact", { terms: TRIPLE, slots: ["when", "verify"] }],
  ["recall", { terms: ["subject", "predicate"], slots: ["when"] }],
  ["learn", { terms: TRIPLE, slots: ["does"] }],
  ["forget", { terms: TRIPLE, slots: ["does"] }],
  ["propose", { terms: [], slots: ["does"] }],
]);

export const ALWAYS: Clause = { verb: "always" };
const CLAUSE = text("a verb and its words, such as 'fact stock level low', or js:Name");

/** A function that the file names. Only the sandbox can tell whether it exists. */
export interface Use {
  clause: FunctionClause;
  place: YamlNode;
  /** Where a finding about this function is inserted, so that the findings stay in order. */
  findingIndex: number;
}

/** A lone `#` starts a comment, and `#42` is a word. */
export function wordsOf(line: string): string[] {
  const words = line.trim().split(/\s+/);
  return words.includes("#") ? words.slice(0, words.indexOf("#")) : words;
}

export function judgeClause(place: YamlNode, slot: Slot, uses: Use[]): Clause | undefined {
  const line = place.required("pia-clause", CLAUSE);
  if (line === undefined) return undefined;
  const [first = "", ...words] = wordsOf(line.replace(/^(ring|js):\s+/i, "$1:"));

  const name = /^(?:ring|js):(.*)$/i.exec(first)?.[1];
  if (name === "") return place.refuse("pia-clause", `'${first}' names no function. Write ${first}Name.`);
  if (name !== undefined) {
    if (words.length > 0) place.refuse("pia-clause-arity", `'${first}' takes no words, but has ${words.length}.`);
    const clause: FunctionClause = { verb: "function", name };
    uses.push({ clause, place, findingIndex: place.validator.findings.length });
    return clause;
  }

  const verb = first.toLowerCase();
  const meaning = VERBS.get(verb);
  const fitting = [...VERBS].filter(([, { slots }]) => slots.includes(slot)).map(([each]) => each);
  const advice = `Use ${listOf([...fitting, "js:Name"])}.`;
  if (!meaning) return place.refuse("pia-clause", `'${first}' is not a verb. ${advice}`);
  if (!meaning.slots.includes(slot)) {
    return place.refuse("pia-clause-slot", `'${verb}' belongs in ${listOf(meaning.slots)}, not in ${slot}. ${advice}`);
  }
  if (words.length !== meaning.terms.length) {
    const form = [verb, ...meaning.terms.map((term) => term.toUpperCase())].join(" ");
    const problem = `'${verb}' takes ${meaning.terms.length} words, but has ${words.length}. Write ${form}.`;
    return place.refuse("pia-clause-arity", problem);
  }
  // The table has just checked that the terms suit the verb.
  return { verb, terms: words.map((word) => word.toLowerCase()) } as Clause;
}
