import * as z from "zod";
import { SHOWN } from "../protocol/tool-calls.ts";
import type { Core } from "../run/core.ts";
import { declare, type Offer, overview } from "./declarations.ts";
import { parameters } from "./definitions.ts";
import { defineTool } from "./index.ts";
import { fitted } from "./output.ts";
import type { Tool } from "./types.ts";

const USUAL_LIMIT = 10;
const MAX_WORDS = 32;
/** A word in a function's name says more than one in its description. */
const NAME_WEIGHT = 3;

const description =
  'Find the functions that a run_code script can import from "safeworld:host". Gives the TypeScript declarations of the best matches.';

const input = parameters({
  query: z.string().max(1000).describe("A function's name, or a few words for what it does"),
  limit: z.int().min(1).max(50).optional().describe(`The most functions to show (default: ${USUAL_LIMIT})`),
});

/** `listOpenIssues` has the words list, open and issue. */
function wordsOf(text: string): string[] {
  const spaced = text.replace(/(\p{Ll})(\p{Lu})/gu, "$1 $2").toLowerCase();
  return (spaced.match(/\p{L}+|\p{N}+/gu) ?? []).map((word) => word.replace(/ies$/, "y").replace(/(?<=..[^s])s$/, ""));
}

/** The best first. A word counts for more the fewer functions have it. */
function matches(offers: Offer[], query: string): Offer[] {
  const wanted = [...new Set(wordsOf(query))].slice(0, MAX_WORDS);
  const found = offers.map((offer) => {
    const [name, about] = [wordsOf(offer[0]), wordsOf(offer[1].description ?? "")];
    const weight = (words: string[], word: string): number =>
      words.includes(word) ? 1 : Number(word.length > 2 && words.some((one) => one.startsWith(word))) / 2;
    return { offer, name, hits: wanted.map((word) => NAME_WEIGHT * weight(name, word) + weight(about, word)) };
  });
  const rarity = wanted.map((_, at) => Math.log(1 + offers.length / (1 + found.filter(({ hits }) => hits[at]).length)));
  return found
    .map(({ hits, ...rest }) => ({ ...rest, score: hits.reduce((sum, hit, at) => sum + hit * (rarity[at] ?? 0), 0) }))
    .filter(({ score }) => score > 0)
    .sort((a, b) => b.score - a.score || a.name.length - b.name.length)
    .map(({ offer }) => offer);
}

/** A query is only ever split into words, so a model's text is not evaluated in the host. */
export function searchFunctions(core: Core, offers: Offer[]): Tool {
  return defineTool({ name: "search_functions", description, input, readOnly: true }, async ({ query, limit }) => {
    const all = matches(offers, query);
    const shown = all.slice(0, limit ?? USUAL_LIMIT);
    while (shown.length > 1 && declare(core, shown).length > SHOWN.bytes) shown.pop();
    const more = all.length > shown.length ? `\n[${all.length - shown.length} more match less well.]` : "";
    const text = all.length === 0 ? `Nothing matches. There are:\n${overview(offers)}` : declare(core, shown) + more;
    return { ok: true, text: fitted(text), refusals: [] };
  });
}
