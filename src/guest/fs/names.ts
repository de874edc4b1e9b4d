import { GUEST_ROOT } from "../../protocol/changes.ts";
import { DIRECTORY } from "../../protocol/file-calls.ts";
import type { Failed } from "../../protocol/file-errors.ts";
import { isWithin } from "../../util/paths.ts";
import { load } from "../kernel.ts";
import { checkInteger, checkObject } from "../node/shared/checks.ts";
import { absolute, type FsOptions, maskedMode, pathOf, switchOf } from "./arguments.ts";
import { current } from "./cwd.ts";
import { failures, isFailed, must, system } from "./system.ts";

/** With `recursive`, gives the first folder that it made. */
export function mkdir(given: unknown, value?: unknown): string | undefined {
  const path = pathOf(given);
  const options = (typeof value === "object" ? (value ?? {}) : { mode: value }) as FsOptions;
  const mode = maskedMode(options.mode ?? 0o777);
  if (switchOf(options, "recursive")) return must(mkdirWithParents(path, mode), "mkdir", path);
  must(system("mkdir", absolute(path), mode, false), "mkdir", path);
  return undefined;
}

function mkdirWithParents(path: string, mode: number): string | undefined | Failed {
  let made = system("mkdir", absolute(path), mode, true);
  let first: string | undefined | Failed;
  const slash = path.lastIndexOf("/");
  if (isFailed(made) && made.errno === "ENOENT" && slash > 0) {
    first = mkdirWithParents(path.slice(0, slash), mode);
    if (isFailed(first)) return first;
    made = system("mkdir", absolute(path), mode, true);
  }
  return isFailed(made) ? made : (first ?? (made ? path : undefined));
}

export function rename(oldPath: unknown, newPath: unknown): void {
  const from = pathOf(oldPath, "oldPath");
  const to = pathOf(newPath, "newPath");
  const cwd = current.cwd === GUEST_ROOT ? current.cwd : cwdAfterMove(absolute(from), absolute(to));
  must(system("rename", absolute(from), absolute(to)), "rename", from, to);
  current.cwd = cwd;
}

/** The working directory goes with a folder that it is in. */
function cwdAfterMove(from: string, to: string): string {
  const { located } = load("fs/changes");
  const source = located(from, false);
  return isWithin(current.cwd, source) ? located(to, false) + current.cwd.slice(source.length) : current.cwd;
}

export function unlink(given: unknown): void {
  const path = pathOf(given);
  must(system("unlink", absolute(path)), "unlink", path);
}

export function rmdir(given: unknown, value?: unknown): void {
  const path = pathOf(given);
  const { recursive } = removalOptions(value);
  if (recursive)
    load("node/shared/warnings").warn(
      "In future versions of Node.js, fs.rmdir(path, { recursive: true }) will be removed. Use fs.rm(path, { recursive: true }) instead",
      "DEP0147",
    );
  const isTree = recursive && must(system("stat", absolute(path), false), "lstat", path)[0] >> 12 === DIRECTORY;
  must(system(isTree ? "removeTree" : "rmdir", absolute(path)), "rmdir", path);
}

export function rm(given: unknown, value?: unknown): void {
  const path = pathOf(given);
  const { force, recursive } = removalOptions(value);
  const answer = system(recursive ? "removeTree" : "unlink", absolute(path));
  if (!isFailed(answer)) return;
  const isMissing = answer.errno === "ENOENT" || (recursive && answer.errno === "ENOTDIR");
  if (force && isMissing) return;
  if (answer.errno === "EISDIR") {
    const info = { code: answer.errno, message: "is a directory", path, syscall: "rm" };
    throw failures().nodeError("ERR_FS_EISDIR", "Path is a directory", info);
  }
  must(answer, ["ENOENT", "ENOTDIR", "ELOOP"].includes(answer.errno) ? "lstat" : "rm", path);
}

/** No removal here fails for a passing reason, so there is never anything to retry. */
function removalOptions(value: unknown = {}): { force: boolean; recursive: boolean } {
  checkObject(value, "options");
  const options = value as FsOptions;
  for (const name of ["maxRetries", "retryDelay"]) checkInteger(options[name] ?? 0, `options.${name}`);
  return { force: switchOf(options, "force"), recursive: switchOf(options, "recursive") };
}
