import fs from "node:fs";
import { GUEST_ROOT } from "../../../protocol/changes.ts";
import { clipped } from "../../../util/words.ts";
import { baseOf, globMatcher } from "./globs.ts";
import { allows, whyMissing } from "./paths.ts";
import { type Found, walk } from "./walk.ts";

const NAMED = 5;
const NAME_CHARACTERS = 100;

/** A notice about some files, if there are any. */
export function noticeOf(what: string, names: string[], advice: string): string | undefined {
  if (names.length === 0) return undefined;
  const first = names.slice(0, NAMED).map((name) => clipped(name, NAME_CHARACTERS));
  return `${what}: ${first.join(", ")}${names.length > NAMED ? `, and ${names.length - NAMED} more` : ""}. ${advice}`;
}

/** What lies under a folder and matches a glob, and what a model must know before it takes that for all there is. */
export class Search {
  /** What could not be read, each with its reason. */
  readonly skipped: string[] = [];
  readonly #start: string;
  readonly #glob: string;
  readonly #matches: (found: Found) => boolean;
  readonly #folders = new Set<string>();
  #isEmpty = true;

  constructor(start: string, glob = "", nocase = false) {
    this.#start = start;
    this.#glob = glob;
    this.#matches = glob === "" ? () => true : globMatcher(glob, nocase);
  }

  *entries(): Generator<Found> {
    for (const found of walk(this.#start, this.skipped)) {
      if (found.isDirectory) this.#folders.add(found.path);
      if (!this.#matches(found)) continue;
      this.#isEmpty = false;
      yield found;
    }
  }

  notices(): (string | undefined)[] {
    const skipped = noticeOf("Not searched", this.skipped, "Give one as path to try it alone.");
    return [skipped, this.#isEmpty ? this.#aboutBase() : undefined];
  }

  /** A glob that starts with a folder finds nothing if the walk never went there. */
  #aboutBase(): string | undefined {
    const base = baseOf(this.#glob);
    if (base === undefined) return undefined;
    const path = base.startsWith("/") || this.#start === GUEST_ROOT ? base : `${this.#start}/${base}`;
    if (!allows("fs.list", path)) return undefined;
    if (!fs.existsSync(path)) return whyMissing(path);
    const real = fs.realpathSync(path);
    const wasSearched = (real === this.#start || this.#folders.has(real)) && !fs.lstatSync(path).isSymbolicLink();
    if (wasSearched) return undefined;
    return `${base} was not searched: it is a link, is ignored by git or lies outside the searched folder. Give it as path.`;
  }
}
