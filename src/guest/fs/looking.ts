import { DIRECTORY, SYMLINK } from "../../protocol/file-calls.ts";
import { load } from "../kernel.ts";
import { checkInteger } from "../node/shared/checks.ts";
import {
  absolute,
  encodedName,
  type FsOptions,
  fdOf,
  optionsOf,
  pathOf,
  paths,
  switchOf,
  targetOf,
} from "./arguments.ts";
import type { Dirent, Stats } from "./stats.ts";
import { isFailed, must, system } from "./system.ts";

/** A name in a folder, and its type as `mode >> 12`. */
export interface ListedEntry {
  name: string;
  type: number;
}

export function shapes(): Units["fs/stats"] {
  return load("fs/stats");
}

export function stat(path: unknown, options?: FsOptions): Stats | undefined {
  return statPath(pathOf(path), options, "stat");
}

export function lstat(path: unknown, options?: FsOptions): Stats | undefined {
  return statPath(pathOf(path), options, "lstat");
}

export function fstat(fd: unknown, options?: FsOptions): Stats {
  return shapes().statsFrom(must(system("stat", fdOf(fd), true, true), "fstat"), options);
}

/** The size and time become inputs of the plan only if they are `shown` to the script. */
export function statPath(
  path: string,
  options: FsOptions | undefined,
  syscall: "stat" | "lstat",
  shown = true,
): Stats | undefined {
  const answer = system("stat", targetOf(path, true), syscall === "stat", shown);
  const isMissing =
    isFailed(answer) && (answer.errno === "ENOENT" || (answer.errno === "ENOTDIR" && syscall === "stat"));
  if (isMissing && options?.throwIfNoEntry === false) return undefined;
  return shapes().statsFrom(must(answer, syscall, path), options);
}

/** The type of what a path leads to, if anything. */
export function typeAt(path: string, follow: boolean): number | undefined {
  const answer = system("stat", targetOf(path, true), follow);
  return isFailed(answer) ? undefined : answer[0] >> 12;
}

export function exists(given: unknown): boolean {
  let path: string;
  try {
    path = pathOf(given);
  } catch {
    return false;
  }
  return typeAt(path, true) !== undefined;
}

export function access(given: unknown, mode?: unknown): void {
  const path = pathOf(given);
  const wanted = checkInteger(mode ?? 0, "mode", 0, 7);
  const target = targetOf(path, true);
  if (typeof target === "string") must(system("access", target, wanted), "access", path);
}

export function entriesOf(path: string, syscall = "scandir"): ListedEntry[] {
  const listing = must(system("readdir", absolute(path)), syscall, path);
  if (listing === "") return [];
  return listing.split("/").map((entry) => ({ name: entry.slice(1), type: Number.parseInt(entry[0] as string, 16) }));
}

/** Node's promise form takes the last folder that it found first, and with file types it follows no link. */
export function readdir(given: unknown, value?: unknown, form?: "promise"): (string | Buffer | Dirent)[] {
  const options = optionsOf(value);
  const top = pathOf(given);
  const recursive = options.recursive !== null && switchOf(options, "recursive");
  const follows = form !== "promise" || !options.withFileTypes;
  const found: (string | Buffer | Dirent)[] = [];
  const folders = [{ path: top, prefix: "" }];
  for (let next = 0; next < folders.length; ) {
    const { path, prefix } = (form === "promise" ? folders.pop() : folders[next++]) as (typeof folders)[0];
    for (const { name, type } of entriesOf(path)) {
      const shown = encodedName(options.withFileTypes ? name : prefix + name, options);
      found.push(options.withFileTypes ? shapes().direntFrom(shown, type, path) : shown);
      if (!recursive || (type !== DIRECTORY && (type !== SYMLINK || !follows))) continue;
      const inner = paths().join(path, name);
      if (type === DIRECTORY || typeAt(inner, true) === DIRECTORY)
        folders.push({ path: inner, prefix: `${prefix}${name}/` });
    }
  }
  return found;
}
