import { DIRECTORY } from "../../protocol/file-calls.ts";
import { checkFunction, checkObject, errors } from "../node/shared/checks.ts";
import { promised } from "./async.ts";
import {
  access,
  copyFile,
  entriesOf,
  type FsOptions,
  mkdir,
  pathOf,
  paths,
  statPath,
  switchOf,
  typeAt,
  unlink,
} from "./common.ts";
import { copyError, type Problem } from "./copy-errors.ts";
import { chmod, readlink, symlink, utimes } from "./metadata.ts";
import type { Stats } from "./stats.ts";

/** One copy. It yields each answer of the script's `filter`, which only the promise form may wait for. */
type CopySteps = Generator<unknown, void, unknown>;

const R_OK = 4;
const SWITCHES = [
  "dereference",
  "errorOnExist",
  "force",
  "preserveTimestamps",
  "recursive",
  "verbatimSymlinks",
] as const;

type CopySettings = Record<(typeof SWITCHES)[number], boolean> & {
  filter?(from: string, to: string): unknown;
  mode?: unknown;
  isSync: boolean;
};

export function cp(from: unknown, to: unknown, options?: unknown): void {
  const steps = stepsOf(from, to, true, options);
  for (let step = steps.next(); !step.done; step = steps.next(step.value)) {
    if (step.value instanceof Promise) {
      const message = 'Expected boolean to be returned from the "filter" function but got an instance of Promise.';
      throw errors().coded(TypeError, "ERR_INVALID_RETURN_VALUE", message);
    }
  }
}

export async function cpLater(from: unknown, to: unknown, options?: unknown): Promise<void> {
  const steps = stepsOf(from, to, false, options);
  await promised(() => undefined);
  for (let step = steps.next(); !step.done; ) step = steps.next(await step.value);
}

function stepsOf(from: unknown, to: unknown, isSync: boolean, given: unknown = {}): CopySteps {
  checkObject(given, "options");
  const options = given as FsOptions;
  if (options.filter !== undefined) checkFunction(options.filter, "options.filter");
  const switches = SWITCHES.map((name) => [name, switchOf(options, name, name === "force")]);
  const settings: CopySettings = { ...options, ...Object.fromEntries(switches), isSync };
  if (settings.dereference && settings.verbatimSymlinks) {
    const message = 'Option "dereference" cannot be used in combination with option "verbatimSymlinks"';
    throw errors().coded(TypeError, "ERR_INCOMPATIBLE_OPTION_PAIR", message);
  }
  return copy(pathOf(from, "src"), pathOf(to, "dest"), settings, true);
}

function* copy(from: string, to: string, settings: CopySettings, isTop: boolean): CopySteps {
  if (settings.filter && !(yield settings.filter(from, to))) return;
  const refusal = (problem: Problem): Error => copyError(problem, from, to, settings.isSync);
  // Without a filter, Node's cpSync copies a folder in native code, which follows no link and keeps no folder's mode.
  const isNative = settings.isSync && !settings.filter;
  const syscall = settings.dereference && (isTop || !isNative) ? "stat" : "lstat";
  const source = statPath(from, undefined, syscall, settings.preserveTimestamps) as Stats;
  const old = statPath(to, { throwIfNoEntry: false }, syscall, false);
  const problem = problemOf(source, old, settings) ?? (isTop && isInside(source, to) ? "inside" : undefined);
  if (problem) throw refusal(problem);
  if (isTop) mkdir(paths().dirname(to), { recursive: true });
  if (source.isDirectory()) {
    if (!old) mkdir(to);
    else if (!settings.isSync && !settings.force && settings.errorOnExist) throw refusal("exists");
    for (const { name } of entriesOf(from))
      yield* copy(paths().join(from, name), paths().join(to, name), settings, false);
    if (!old && !isNative) chmod(to, source.mode & 0o777);
  } else if (source.isSymbolicLink()) copyLink(from, to, old, settings);
  else if (!old || settings.force) {
    // A link or a read-only file is replaced, not written through, but not for a source that cannot be read.
    if (old) {
      access(from, R_OK);
      unlink(to);
    }
    copyFile(from, to, settings.mode);
    if (settings.preserveTimestamps) utimes(to, source.atime, source.mtime);
  } else if (settings.errorOnExist) throw refusal(isNative && !isTop ? "existsInFolder" : "exists");
}

function copyLink(from: string, to: string, old: Stats | undefined, { verbatimSymlinks }: CopySettings): void {
  const written = readlink(from) as string;
  const target = verbatimSymlinks ? written : paths().resolve(paths().dirname(from), written);
  if (old?.isSymbolicLink()) unlink(to);
  symlink(target, to);
}

function problemOf(source: Stats, old: Stats | undefined, { recursive }: CopySettings): Problem | undefined {
  if (old && isSame(source, old)) return "same";
  if (old && source.isDirectory() !== old.isDirectory()) return old.isDirectory() ? "ontoFolder" : "ontoFile";
  if (source.isDirectory() && !recursive) return "folder";
  if (source.isFIFO()) return "fifo";
  return source.isSocket() ? "socket" : undefined;
}

function isInside(source: Stats, path: string): boolean {
  if (!source.isDirectory()) return false;
  for (let above = paths().resolve(path, ".."); above !== "/"; above = paths().dirname(above)) {
    if (typeAt(above, true) === DIRECTORY && isSame(source, statPath(above, undefined, "stat", false) as Stats))
      return true;
  }
  return false;
}

function isSame(a: Stats, b: Stats): boolean {
  return a.ino === b.ino && a.dev === b.dev;
}
