import type { Word, WordPart } from "unbash";
import { type Bytes, refuse } from "../../system.ts";

const MAX_WORDS = 2_000_000;

/** The text of each word that braces make of one, or `undefined` if it has none to expand. */
export function expandBraces(word: Word): Bytes[] | undefined {
  if (!word.text.includes("{")) return undefined;
  const words = expand(word.parts?.flatMap(tokensOf) ?? split(word.text));
  return words.length === 1 && words[0] === word.text ? undefined : words;
}

const split = (text: Bytes): Bytes[] => text.match(/\\.?|[{},]|[^\\{},]+/gs) ?? [];

/** Braces and commas by themselves, unless they are quoted or inside another expansion. */
function tokensOf(part: WordPart): Bytes[] {
  if (part.type === "BraceExpansion" && part.parts) return ["{", ...part.parts.flatMap(tokensOf), "}"];
  if (part.type === "Glob" && part.parts) return ["[", ...part.parts.flatMap(tokensOf), "]"];
  return part.type === "Literal" || part.type === "BraceExpansion" ? split(part.text) : [part.text];
}

function expand(tokens: Bytes[]): Bytes[] {
  for (let open = tokens.indexOf("{"); open >= 0; open = tokens.indexOf("{", open + 1)) {
    const items: Bytes[][] = [[]];
    let close = open + 1;
    for (let depth = 0; close < tokens.length && (depth > 0 || tokens[close] !== "}"); close++) {
      const token = tokens[close] as Bytes;
      depth += token === "{" ? 1 : token === "}" ? -1 : 0;
      if (token === "," && depth === 0) items.push([]);
      else items.at(-1)?.push(token);
    }
    if (close === tokens.length) continue;
    const middles = items.length > 1 ? items.flatMap(expand) : sequence(items.flat().join(""));
    if (!middles) continue;
    const start = tokens.slice(0, open).join("");
    const ends = expand(tokens.slice(close + 1));
    checkCount(middles.length * ends.length);
    return middles.flatMap((middle) => ends.map((end) => start + middle + end));
  }
  return [tokens.join("")];
}

function checkCount(words: number): void {
  if (words > MAX_WORDS) refuse(`A brace expansion of more than ${MAX_WORDS} words`, "Use seq.");
}

function sequence(text: Bytes): Bytes[] | undefined {
  const match = /^(?:([-+]?\d+)\.\.([-+]?\d+)|([A-Za-z])\.\.([A-Za-z]))(?:\.\.[-+]?(\d+))?$/.exec(text);
  if (!match) return undefined;
  const ends = [match[1] ?? match[3], match[2] ?? match[4]] as [string, string];
  const [first, last] = ends.map((end) => BigInt(match[3] ? end.charCodeAt(0) : end)) as [bigint, bigint];
  const step = (BigInt(match[5] ?? 1) || 1n) * (last < first ? -1n : 1n);
  const width = ends.some((end) => /^-?0\d/.test(end)) ? Math.max(ends[0].length, ends[1].length) : 0;
  const length = Number((last - first) / step) + 1;
  checkCount(length);
  return Array.from({ length }, (_, index) => {
    const value = first + BigInt(index) * step;
    if (match[3]) return String.fromCharCode(Number(value)).replace("\\", "''").replace("`", "\\`");
    return value < 0n ? `-${`${-value}`.padStart(width - 1, "0")}` : `${value}`.padStart(width, "0");
  });
}
