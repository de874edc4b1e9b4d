import { GLOBSTAR, Minimatch, type ParseReturnFiltered as Part } from "minimatch";
import { DIRECTORY, SYMLINK } from "../../protocol/file-calls.ts";
import { host } from "../kernel.ts";
import { checkObject, checkString, errors } from "../node/shared/checks.ts";
import {
  absolute,
  entriesOf,
  type FsOptions,
  type ListedEntry,
  pathOf,
  paths,
  shapes,
  switchOf,
  typeAt,
} from "./common.ts";
import { SYNTAX } from "./glob-syntax.ts";
import { nativeRealpath } from "./metadata.ts";
import type { Dirent } from "./stats.ts";

/** A path that has been reached, and what is left of each pattern that reached it. */
interface GlobVisit {
  path: string;
  type: number;
  rests: Part[][];
  /** With `followSymlinks`, the real folders above it: meeting one again is a cycle. */
  above: string[];
}

export function glob(pattern: unknown, options: unknown = {}): (string | Dirent)[] {
  checkObject(options, "options");
  const patterns: unknown[] = Array.isArray(pattern) ? pattern : [pattern];
  for (const each of patterns) checkString(each, "patterns");
  return new GlobSearch(options as FsOptions).run(
    (patterns as string[]).flatMap((each) => new Minimatch(each, SYNTAX).set).filter(canMatch),
  );
}

/** The promise and callback forms give each `Dirent` an absolute `parentPath`. */
export function globLater(pattern: unknown, options: unknown = {}): (string | Dirent)[] {
  checkObject(options, "options");
  const { cwd = "." } = options as FsOptions;
  return glob(pattern, { ...(options as FsOptions), cwd: paths().resolve(pathOf(cwd, "options.cwd")) });
}

/** Goes only into folders that a pattern could match under, in the order that Node does. */
class GlobSearch {
  readonly #found = new Map<string, number>();
  readonly #cwd: string;
  readonly #followsLinks: boolean;
  readonly #withFileTypes: boolean;
  readonly #excluded: Minimatch[] = [];
  readonly #exclude: ((entry: string | Dirent) => unknown) | undefined;
  #startsWithDot = false;

  constructor(options: FsOptions) {
    const exclude = options.exclude ?? [];
    this.#cwd = options.cwd === undefined ? "." : pathOf(options.cwd, "options.cwd");
    this.#followsLinks = switchOf(options, "followSymlinks");
    this.#withFileTypes = Boolean(options.withFileTypes);
    if (typeof exclude === "function") this.#exclude = exclude as () => unknown;
    else if (!Array.isArray(exclude))
      throw errors().wrongType("options.exclude", "of type function or string[]", exclude);
    else this.#excluded = exclude.map((pattern) => new Minimatch(paths().resolve(this.#cwd, pattern), SYNTAX));
  }

  run(patterns: Part[][]): (string | Dirent)[] {
    this.#startsWithDot = patterns.every(([first]) => first === ".");
    const isAbsolute = (parts: Part[]): boolean => parts[0] === "" && parts.length > 1;
    const stack: GlobVisit[] = [
      { path: "/", type: DIRECTORY, rests: patterns.filter(isAbsolute).map((parts) => parts.slice(1)), above: [] },
      { path: ".", type: DIRECTORY, rests: patterns.filter((parts) => !isAbsolute(parts)), above: [] },
    ];
    for (let visit = stack.pop(); visit; visit = stack.pop()) for (const next of this.#enter(visit)) stack.push(next);
    return Array.from(this.#found, ([path, type]) => this.#shown(path, type));
  }

  #enter({ path, type, rests, above }: GlobVisit): Iterable<GlobVisit> {
    if (rests.some((rest) => endsHere(rest, type))) this.#found.set(path, type);
    const isFolder = type === DIRECTORY || (type === SYMLINK && this.#typeAt(path, true) === DIRECTORY);
    if (rests.length === 0 || !isFolder) return [];
    const lineage = this.#followsLinks ? [nativeRealpath(this.#locate(path)) as string, ...above] : above;
    if (type === SYMLINK && above.includes(lineage[0] as string)) return [];

    const visits = new Map<string, GlobVisit>();
    for (const [{ name, type }, rest] of this.#matchesIn(path, rests)) {
      const inner = paths().join(path, name);
      if (this.#isExcluded(inner, type, rest.length > 0)) continue;
      if (rest.length === 0) this.#found.set(inner, type);
      else if (visits.has(inner)) visits.get(inner)?.rests.push(rest);
      else visits.set(inner, { path: inner, type, rests: [rest], above: lineage });
    }
    return visits.values();
  }

  /** Each entry of a folder that a pattern's next part takes, with the parts that are then left. */
  *#matchesIn(folder: string, rests: Part[][]): Generator<[ListedEntry, Part[]]> {
    const isUnderGlobstar = rests.some(([first]) => first === GLOBSTAR);
    let entries = isUnderGlobstar ? this.#list(folder) : undefined;
    const excluded = this.#excludedNames(folder, entries ?? []);
    for (const parts of withAndWithoutGlobstar(rests)) {
      const [part, ...rest] = parts;
      const isStarred = part === GLOBSTAR || !rests.some((other) => isEqual(other, parts));
      if (part === "") continue;
      if (typeof part === "string") {
        const type = this.#typeAt(paths().join(folder, part), false);
        const isBarred = excluded.has(part) || (type === SYMLINK && rest.length > 0 && !this.#followsLinks);
        if (type !== undefined && !(isStarred && isBarred)) yield [{ name: part, type }, rest];
        continue;
      }
      entries ??= this.#list(folder);
      for (const entry of entries) {
        const opens = entry.type === DIRECTORY || (entry.type === SYMLINK && this.#followsLinks);
        if (!matches(part, entry.name) || (isStarred && excluded.has(entry.name))) continue;
        if (part === GLOBSTAR && opens) yield [entry, [part, ...rest]];
        else if (opens || rest.length === 0) yield [entry, rest];
        // Here Node also tries the rest by itself. That enters a link, and `exclude` is not asked about its matches.
        const triesRest = part === GLOBSTAR && rest.length > 0 && (this.#startsWithDot || matches(rest[0], entry.name));
        if (triesRest && (entry.type === DIRECTORY || entry.type === SYMLINK)) yield [entry, rest];
      }
    }
  }

  /** A folder that cannot be listed holds no match. */
  #list(folder: string): ListedEntry[] {
    try {
      return entriesOf(this.#locate(folder));
    } catch {
      return [];
    }
  }

  /** Under `**`, Node asks `exclude` about each bare name. */
  #excludedNames(folder: string, entries: ListedEntry[]): Set<string> {
    const isExcluded = ({ name, type }: ListedEntry): unknown =>
      this.#exclude?.(this.#withFileTypes ? this.#shown(paths().resolve(this.#cwd, folder, name), type) : name);
    return new Set(entries.filter(isExcluded).map(({ name }) => name));
  }

  #isExcluded(path: string, type: number, goesInside: boolean): boolean {
    if (this.#exclude) return goesInside && Boolean(this.#exclude(this.#shown(path, type)));
    const end = goesInside && type === DIRECTORY ? "/" : "";
    return this.#excluded.some((matcher) => matcher.match(paths().resolve(this.#cwd, path) + end));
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
}

/** To Node, a first `.`, `..` or empty part only says where to start, and `.` is no name that can follow `**`. */
function canMatch(parts: Part[]): boolean {
  const starts: Part[][] = [[""], ["."], [".", ""], [".."]];
  return !starts.some((start) => isEqual(parts, start)) && !isEqual(parts.slice(-2), [GLOBSTAR, "."]);
}

function matches(part: Part | undefined, name: string): boolean {
  if (part === GLOBSTAR) return !name.startsWith(".");
  return typeof part === "object" ? part.test(name) : part === name;
}

function endsHere(rest: Part[], type: number): boolean {
  return rest.every((part) => part === GLOBSTAR || (part === "" && type === DIRECTORY));
}

/** `**` may match nothing, so each rest that starts with it also stands without it. Equal rests are kept once. */
function withAndWithoutGlobstar(rests: Part[][]): Part[][] {
  const all = rests.flatMap((rest) => (rest[0] === GLOBSTAR && rest.length > 1 ? [rest.slice(1), rest] : [rest]));
  return all.filter((rest, at) => all.findIndex((other) => isEqual(rest, other)) === at);
}

function isEqual(a: Part[], b: Part[]): boolean {
  return a.length === b.length && a.every((part, at) => part === b[at]);
}
