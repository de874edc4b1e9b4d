import type { ErrnoCode } from "../../protocol/file-errors.ts";
import { checkFunction, checkObject, errors } from "../node/shared/checks.ts";
import {
  access,
  copyFile,
  DIRECTORY,
  entriesOf,
  failures,
  lstat,
  mkdir,
  type Options,
  pathOf,
  paths,
  stat,
  switchOf,
  typeAt,
  unlink,
} from "./fs.ts";
import { promised } from "./fs-async.ts";
import { chmod, readlink, symlink, utimes } from "./fs-metadata.ts";
import type { Stats } from "./fs-stats.ts";

/** One copy. It yields each answer of the script's `filter`, which only the promise form may wait for. */
type Steps = Generator<unknown, void, unknown>;

const R_OK = 4;
const SWITCHES = [
  "dereference",
  "errorOnExist",
  "force",
  "preserveTimestamps",
  "recursive",
  "verbatimSymlinks",
] as const;
const PROBLEMS = {
  CP_EINVAL: ["EINVAL", "Invalid src or dest"],
  CP_DIR_TO_NON_DIR: ["EISDIR", "Cannot overwrite non-directory with directory"],
  CP_NON_DIR_TO_DIR: ["ENOTDIR", "Cannot overwrite directory with non-directory"],
  CP_EEXIST: ["EEXIST", "Target already exists"],
  CP_FIFO_PIPE: ["EINVAL", "Cannot copy a FIFO pipe"],
  CP_SOCKET: ["EINVAL", "Cannot copy a socket file"],
  EISDIR: ["EISDIR", "Path is a directory"],
} satisfies Record<string, [ErrnoCode, string]>;

type Settings = Record<(typeof SWITCHES)[number], boolean> & {
  filter?(from: string, to: string): unknown;
  mode?: unknown;
};

export function cp(from: unknown, to: unknown, options?: unknown): void {
  const steps = stepsOf(from, to, options);
  for (let step = steps.next(); !step.done; step = steps.next(step.value)) {
    if (step.value instanceof Promise) {
      const message = 'Expected boolean to be returned from the "filter" function but got an instance of Promise.';
      throw errors().coded(TypeError, "ERR_INVALID_RETURN_VALUE", message);
    }
  }
}

export async function cpLater(from: unknown, to: unknown, options?: unknown): Promise<void> {
  const steps = stepsOf(from, to, options);
  await promised(() => undefined);
  for (let step = steps.next(); !step.done; ) step = steps.next(await step.value);
}

function stepsOf(from: unknown, to: unknown, given: unknown = {}): Steps {
  checkObject(given, "options");
  const options = given as Options;
  if (options.filter !== undefined) checkFunction(options.filter, "options.filter");
  const switches = SWITCHES.map((name) => [name, switchOf(options, name, name === "force")]);
  const settings: Settings = { ...options, ...Object.fromEntries(switches) };
  if (settings.dereference && settings.verbatimSymlinks) {
    const message = 'Option "dereference" cannot be used in combination with option "verbatimSymlinks"';
    throw errors().coded(TypeError, "ERR_INCOMPATIBLE_OPTION_PAIR", message);
  }
  return copy(pathOf(from, "src"), pathOf(to, "dest"), settings, true);
}

function* copy(from: string, to: string, settings: Settings, isTop: boolean): Steps {
  if (settings.filter && !(yield settings.filter(from, to))) return;
  const look = settings.dereference ? stat : lstat;
  const source = look(from) as Stats;
  const old = look(to, { throwIfNoEntry: false });
  checkPair(from, source, to, old);
  if (source.isDirectory()) {
    if (isTop) checkNotInside(from, source, to);
    if (!settings.recursive) refuse("EISDIR", `${from} is a directory (not copied)`, from);
  }
  if (isTop) mkdir(paths().dirname(to), { recursive: true });
  if (source.isDirectory()) {
    if (!old) mkdir(to);
    for (const { name } of entriesOf(from))
      yield* copy(paths().join(from, name), paths().join(to, name), settings, false);
    if (!old) chmod(to, source.mode & 0o777);
  } else if (source.isSymbolicLink()) copyLink(from, to, old, settings);
  else if (source.isFIFO()) refuse("CP_FIFO_PIPE", `cannot copy a FIFO pipe: ${to}`, to);
  else if (source.isSocket()) refuse("CP_SOCKET", `cannot copy a socket file: ${to}`, to);
  else if (!old || settings.force) {
    // A link or a read-only file is replaced, not written through, but not for a source that cannot be read.
    if (old) {
      access(from, R_OK);
      unlink(to);
    }
    copyFile(from, to, settings.mode);
    if (settings.preserveTimestamps) utimes(to, source.atime, source.mtime);
  } else if (settings.errorOnExist) refuse("CP_EEXIST", `${to} already exists`, to);
}

function copyLink(from: string, to: string, old: Stats | undefined, { verbatimSymlinks }: Settings): void {
  const written = readlink(from) as string;
  const target = verbatimSymlinks ? written : paths().resolve(paths().dirname(from), written);
  if (old?.isSymbolicLink()) unlink(to);
  symlink(target, to);
}

function checkPair(from: string, source: Stats, to: string, old: Stats | undefined): void {
  if (!old) return;
  if (isSame(source, old)) refuse("CP_EINVAL", "src and dest cannot be the same", to);
  if (source.isDirectory() && !old.isDirectory()) {
    refuse("CP_DIR_TO_NON_DIR", `cannot overwrite non-directory ${to} with directory ${from}`, to);
  }
  if (!source.isDirectory() && old.isDirectory()) {
    refuse("CP_NON_DIR_TO_DIR", `cannot overwrite directory ${to} with non-directory ${from}`, to);
  }
}

function checkNotInside(from: string, source: Stats, to: string): void {
  for (let above = paths().resolve(to, ".."); above !== "/"; above = paths().dirname(above)) {
    if (typeAt(above, true) === DIRECTORY && isSame(source, stat(above) as Stats)) {
      refuse("CP_EINVAL", `cannot copy ${from} to a subdirectory of self ${to}`, to);
    }
  }
}

function isSame(a: Stats, b: Stats): boolean {
  return a.ino === b.ino && a.dev === b.dev;
}

function refuse(problem: keyof typeof PROBLEMS, message: string, path: string): never {
  const [code, summary] = PROBLEMS[problem];
  throw failures().nodeError(`ERR_FS_${problem}`, summary, { code, message, path, syscall: "cp" });
}
