import { hostMatcher, parseHost } from "./hosts.ts";
import { PathPattern } from "./paths.ts";
import type { HttpSpec } from "./types.ts";

/** `${NAME}` in a header's value. */
export const VARIABLE = /\$\{([A-Za-z_]\w*)\}/g;

/** Headers whose values the policy itself spells out. A spec goes into jobs and the ledger, so these stay out of it. */
export const LITERAL_HEADERS = new WeakMap<HttpSpec, Record<string, string>>();

/** Servers disagree on what such a path means, so one of them could take it for another. */
const AMBIGUOUS = /%(?:2f|5c|25|3b|3f|23|[01]\w|7f)|[;\\]|\/\/|\/(?:\.|%2e|%20)+(?:\/|$)/i;

/** The entries of the `http` block that cover a URL's host. */
export function entriesFor(block: readonly HttpSpec[], url: URL): HttpSpec[] {
  const host = parseHost(url.host);
  return block.filter((entry) => host && hostMatcher(entry.host)?.(host));
}

/** Does the policy say that a POST to this URL only reads? */
export function isQueryUrl(block: readonly HttpSpec[], address: string): boolean {
  const url = URL.parse(address);
  const path = url && !AMBIGUOUS.test(url.pathname) ? decoded(url.pathname) : undefined;
  if (!url || path === undefined) return false;
  const globs = entriesFor(block, url).flatMap(({ queries }) => queries);
  return globs.some((glob) => glob === null || new PathPattern(glob).covers(withoutEndSlashes(path)));
}

/** A URL's path as the gate's globs take it. */
export function withoutEndSlashes(path: string): string {
  return path.replace(/^\/|\/$/g, "") || ".";
}

function decoded(path: string): string | undefined {
  try {
    return decodeURIComponent(path);
  } catch {
    return undefined;
  }
}
