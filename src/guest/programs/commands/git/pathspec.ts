import { type Bytes, patternMatcher, refuse } from "../../system.ts";
import type { Repository } from "./repository.ts";

export interface Pathspec {
  /** Every match is at or under one of these. */
  under: Bytes[];
  matches(path: Bytes): boolean;
}

export const isWithin = (path: Bytes, folder: Bytes): boolean =>
  folder === "" || path === folder || path.startsWith(`${folder}/`);

export const literally = (path: Bytes): Pathspec => ({ under: [path], matches: (other) => isWithin(other, path) });

/** `byDefault` stands in when `given` only leaves paths out. */
export function pathspec(repo: Repository, given: Bytes[], byDefault = ":/"): Pathspec {
  const patterns = given.map((text) => {
    const [, long, short = "", rest = ""] = /^(?::\(([^)]*)\)|:([!^/]*):?)?(.*)$/s.exec(text) ?? [];
    const words = long?.split(",") ?? [];
    if (words.some((word) => !["exclude", "top", "literal"].includes(word))) refuse(`git: the pathspec ${text}`);
    const path = repo.resolvePath(words.includes("top") || short.includes("/") ? `${repo.facts.top}/${rest}` : rest);
    const wildcard = words.includes("literal") ? -1 : path.search(/[*?[\\]/);
    const glob = wildcard < 0 ? undefined : patternMatcher(path);
    return {
      excludes: words.includes("exclude") || /[!^]/.test(short),
      under: wildcard < 0 ? path : path.slice(0, Math.max(0, path.lastIndexOf("/", wildcard))),
      matches: (other: Bytes): boolean => isWithin(other, path) || (glob?.(other) ?? false),
    };
  });
  const wanted = patterns.filter(({ excludes }) => !excludes);
  const included = wanted.length > 0 ? wanted : [pathspec(repo, [byDefault])];
  return {
    under: included.flatMap(({ under }) => under),
    matches: (path) =>
      included.some(({ matches }) => matches(path)) &&
      !patterns.some(({ excludes, matches }) => excludes && matches(path)),
  };
}
