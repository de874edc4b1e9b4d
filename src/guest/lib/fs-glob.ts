import { GLOBSTAR, Minimatch, type ParseReturnFiltered as Part } from "minimatch";
import { host } from "../kernel.ts";
import { checkObject, checkString, errors } from "../node/shared/checks.ts";
import {
  absolute,
  DIRECTORY,
  type Entry,
  entriesOf,
  type Options,
  pathOf,
  paths,
  SYMLINK,
  shapes,
  switchOf,
  typeAt,
} from "./fs.ts";
import { nativeRealpath } from "./fs-metadata.ts";
import type { Dirent } from "./fs-stats.ts";

/** A path that has been reached, and what is left of each pattern that reached it. */
interface Visit {
  path: string;
  type: number;
  rests: Part[][];
  /** With `followSymlinks`, the real folders above it: meeting one again is a cycle. */
  above: string[];
}

const SYNTAX = {
  nonegate: true,
  nocomment: true,
  windowsPathsNoEscape: true,
  optimizationLevel: 2,
  platform: "linux",
} as const;

export function glob(pattern: unknown, options: unknown = {}): (string | Dirent)[] {
  checkObject(options, "options");
  const patterns: unknown[] = Array.isArray(pattern) ? pattern : [pattern];
  for (const each of patterns) checkString(each, "patterns");
  return new Search(options as Options).run((patterns as string[]).flatMap((each) => new Minimatch(each, SYNTAX).set));
}

/** Goes only into folders that a pattern could match under, in the order that Node does. */
class Search {
  readonly #found = new Map<string, number>();
  readonly #cwd: string;
  readonly #followsLinks: boolean;
  readonly #withFileTypes: boolean;
  readonly #excludes: (path: string, type: number) => unknown;

  constructor(options: Options) {
    this.#cwd = options.cwd === undefined ? "." : pathOf(options.cwd, "options.cwd");
    this.#followsLinks = switchOf(options, "followSymlinks");
    this.#withFileTypes = Boolean(options.withFileTypes);
    this.#excludes = this.#exclusion(options.exclude ?? []);
  }

  run(patterns: Part[][]): (string | Dirent)[] {
    const isAbsolute = (parts: Part[]): boolean => parts[0] === "" && parts.length > 1;
    const stack: Visit[] = [
      { path: "/", type: DIRECTORY, rests: patterns.filter(isAbsolute).map((parts) => parts.slice(1)), above: [] },
      { path: ".", type: DIRECTORY, rests: patterns.filter((parts) => !isAbsolute(parts)), above: [] },
    ];
    if (patterns.some((parts) => parts.length === 1 && parts[0] === GLOBSTAR)) this.#found.set(".", DIRECTORY);
    for (let visit = stack.pop(); visit; visit = stack.pop()) for (const next of this.#enter(visit)) stack.push(next);
    return Array.from(this.#found, ([path, type]) => this.#shown(path, type));
  }

  #enter({ path, type, rests, above }: Visit): Iterable<Visit> {
    const isTop = path === "." && above.length === 0;
    if (!isTop && rests.some((rest) => endsHere(rest, type))) this.#found.set(path, type);
    if (rests.length === 0 || (type !== DIRECTORY && !this.#linksToFolder(path, type))) return [];
    const real = this.#followsLinks ? (nativeRealpath(this.#locate(path)) as string) : path;
    if (type === SYMLINK && above.includes(real)) return [];

    const visits = new Map<string, Visit>();
    const reach = ({ name, type }: Entry, rest: Part[]): void => {
      const inner = paths().join(path, name);
      if (this.#excludes(inner, type)) return;
      if (rest.length === 0) this.#found.set(inner, type);
      else if (type !== DIRECTORY && type !== SYMLINK && !endsHere(rest, type)) return;
      else if (visits.has(inner)) visits.get(inner)?.rests.push(rest);
      else visits.set(inner, { path: inner, type, rests: [rest], above: [...above, real] });
    };
    let listing: Entry[] | undefined;
    for (const [part, ...rest] of withoutLeadingGlobstars(rests)) {
      if (typeof part === "string") {
        const found = part === "" ? undefined : this.#typeAt(paths().join(path, part), false);
        if (found !== undefined) reach({ name: part, type: found }, rest);
        continue;
      }
      listing ??= this.#list(path);
      for (const entry of listing) {
        if (part !== GLOBSTAR) {
          if (part?.test(entry.name)) reach(entry, rest);
        } else if (entry.name.startsWith(".")) continue;
        else if (entry.type === DIRECTORY || (entry.type === SYMLINK && this.#followsLinks))
          reach(entry, [part, ...rest]);
        // A link is the last name that `**` takes.
        else if (rest.length === 0 || entry.type === SYMLINK) reach(entry, rest);
      }
    }
    return visits.values();
  }

  #exclusion(exclude: unknown): (path: string, type: number) => unknown {
    if (typeof exclude === "function") {
      return (path, type) => {
        if (this.#withFileTypes) return exclude(this.#shown(path, type));
        const name = paths().basename(path);
        return exclude(name) || (name !== path && exclude(path));
      };
    }
    if (!Array.isArray(exclude)) throw errors().wrongType("options.exclude", "of type function or string[]", exclude);
    const matchers = exclude.map((pattern) => new Minimatch(paths().resolve(this.#cwd, pattern), SYNTAX));
    return (path, type) =>
      matchers.some((matcher) => matcher.match(paths().resolve(this.#cwd, path) + (type === DIRECTORY ? "/" : "")));
  }

  #shown(path: string, type: number): string | Dirent {
    if (!this.#withFileTypes) return path;
    const located = this.#locate(path);
    return shapes().direntFrom(paths().basename(located), type, paths().dirname(located));
  }

  #locate(path: string): string {
    return path.startsWith("/") ? path : paths().join(this.#cwd, path);
  }

  /** A pattern asks for no path in particular, so what the gate hides is passed over without a refusal. */
  #typeAt(path: string, follow: boolean): number | undefined {
    const located = this.#locate(path);
    return host("fs", "allows", "fs.list", absolute(located)) ? typeAt(located, follow) : undefined;
  }

  #linksToFolder(path: string, type: number): boolean {
    return type === SYMLINK && this.#typeAt(path, true) === DIRECTORY;
  }

  /** As in Node, a folder that cannot be listed holds no match. */
  #list(path: string): Entry[] {
    try {
      return entriesOf(this.#locate(path));
    } catch {
      return [];
    }
  }
}

function endsHere(rest: Part[], type: number): boolean {
  return rest.every((part) => part === GLOBSTAR || (part === "" && type === DIRECTORY));
}

/** `**` may match nothing, so each rest that starts with it also stands without it. Equal rests are kept once. */
function withoutLeadingGlobstars(rests: Part[][]): Part[][] {
  const all = rests.flatMap((rest) => (rest[0] === GLOBSTAR && rest.length > 1 ? [rest.slice(1), rest] : [rest]));
  const isEqual = (a: Part[], b: Part[]): boolean => a.length === b.length && a.every((part, at) => part === b[at]);
  return all.filter((rest, at) => all.findIndex((other) => isEqual(rest, other)) === at);
}
