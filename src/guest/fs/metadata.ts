import { GUEST_OWNER, type Target } from "../../protocol/file-calls.ts";
import { load } from "../kernel.ts";
import { checkInteger, checkOneOf, errors } from "../node/shared/checks.ts";
import {
  absolute,
  encodedName,
  type FsOptions,
  fdOf,
  isFailed,
  lstat,
  maskedMode,
  modeOf,
  must,
  optionsOf,
  pathOf,
  paths,
  rm,
  shapes,
  stat,
  system,
} from "./common.ts";

/** Links, modes, owners, times and temporary folders. */

const BLOCK = 4096;
const TMPFS = 0x01021994;

export function symlink(givenTarget: unknown, givenPath: unknown, type?: unknown): void {
  const target = pathOf(givenTarget, "target");
  const path = pathOf(givenPath);
  checkOneOf(type, "type", ["dir", "file", "junction", null, undefined]);
  must(system("symlink", target, absolute(path)), "symlink", target, path);
}

export function link(existingPath: unknown, newPath: unknown): void {
  const reason = "The sandbox has no hard links. Use copyFile or symlink.";
  must({ errno: "EPERM", reason }, "link", pathOf(existingPath, "existingPath"), pathOf(newPath, "newPath"));
}

export function readlink(given: unknown, value?: unknown): string | Buffer {
  const options = optionsOf(value);
  const path = pathOf(given);
  return encodedName(must(system("readlink", absolute(path)), "readlink", path), options);
}

export function nativeRealpath(given: unknown, value?: unknown): string | Buffer {
  const options = optionsOf(value);
  const path = pathOf(given);
  return encodedName(must(system("realpath", absolute(path)), "realpath", path), options);
}

/** Unlike the native one, it takes `..` as text, and its error names the first thing that is missing. */
export function realpath(given: unknown, value?: unknown): string | Buffer {
  const options = optionsOf(value);
  const path = paths().resolve(absolute(pathOf(given) || "."));
  const answer = system("realpath", path);
  if (isFailed(answer) && answer.errno !== "EACCES") {
    const reached = paths().join(realpath(paths().dirname(path)) as string, paths().basename(path));
    lstat(reached);
    stat(reached);
  }
  return encodedName(must(answer, "lstat", path), options);
}

export function chmod(given: unknown, mode: unknown): void {
  const path = pathOf(given);
  must(system("chmod", absolute(path), modeOf(mode)), "chmod", path);
}

export function fchmod(fd: unknown, mode: unknown): void {
  must(system("chmod", fdOf(fd), modeOf(mode)), "fchmod");
}

export function chown(path: unknown, uid: unknown, gid: unknown): void {
  keepOwner("chown", pathOf(path), { uid, gid });
}

export function lchown(path: unknown, uid: unknown, gid: unknown): void {
  keepOwner("lchown", pathOf(path), { uid, gid });
}

export function fchown(fd: unknown, uid: unknown, gid: unknown): void {
  keepOwner("fchown", fdOf(fd), { uid, gid });
}

function keepOwner(syscall: string, file: Target, owner: Record<string, unknown>): void {
  const ids = Object.entries(owner).map(([name, id]) => checkInteger(id, name, -1, 2 ** 32 - 1));
  const [target, path] = split(file);
  must(system("stat", target, syscall !== "lchown"), syscall, path);
  if (ids.every((id) => id === GUEST_OWNER || (id | 0) === -1)) return;
  must({ errno: "EPERM", reason: "The sandbox cannot change a file's owner. Use chmod." }, syscall, path);
}

export function utimes(path: unknown, atime: unknown, mtime: unknown): void {
  setTimes("utime", pathOf(path), atime, mtime);
}

export function lutimes(path: unknown, atime: unknown, mtime: unknown): void {
  setTimes("lutime", pathOf(path), atime, mtime);
}

export function futimes(fd: unknown, atime: unknown, mtime: unknown): void {
  setTimes("futime", fdOf(fd), atime, mtime);
}

function setTimes(syscall: string, file: Target, atime: unknown, mtime: unknown): void {
  const [target, path] = split(file);
  must(system("utimes", target, millisecondsOf(atime), millisecondsOf(mtime), syscall !== "lutime"), syscall, path);
}

function millisecondsOf(time: unknown): number {
  if (Object.prototype.toString.call(time) === "[object Date]") return (time as Date).getTime();
  if (typeof time === "string" && !Number.isNaN(Number(time))) return Number(time) * 1000;
  if (typeof time === "number" && Number.isFinite(time)) return time < 0 ? Date.now() : time * 1000;
  throw errors().wrongType("time", "an instance of Date or an Time in seconds", time);
}

export function secondsOf(time: unknown): number {
  return millisecondsOf(time) / 1000;
}

function split(file: Target): [target: Target, path?: string] {
  return typeof file === "number" ? [file] : [absolute(file), file];
}

export function mkdtemp(given: unknown, value?: unknown): string | Buffer {
  const prefix = pathOf(given, "prefix");
  const options = optionsOf(value);
  if (prefix.endsWith("X"))
    load("node/shared/warnings").warn(
      "mkdtemp() templates ending with X are not portable. For details see: https://nodejs.org/api/fs.html",
    );
  for (;;) {
    const path = prefix + Math.random().toString(36).slice(2, 8).padEnd(6, "0");
    const answer = system("mkdir", absolute(path), maskedMode(0o700), false);
    if (isFailed(answer) && answer.errno === "EEXIST") continue;
    must(answer, "mkdtemp", `${prefix}XXXXXX`);
    return encodedName(path, options);
  }
}

export function mkdtempDisposable(
  prefix: unknown,
  options?: unknown,
): Disposable & { path: string | Buffer; remove(): void } {
  const path = mkdtemp(prefix) as string;
  const fixedPath = absolute(path);
  const remove = (): void => rm(fixedPath, { recursive: true, force: true });
  return { path: encodedName(path, optionsOf(options)), remove, [Symbol.dispose]: remove };
}

/** The disk that a guest can fill is its quota. */
export function statfs(given: unknown, options?: FsOptions): object {
  const path = pathOf(given);
  must(system("stat", absolute(path), true), "statfs", path);
  const [bytes, freeBytes, files, ffree] = must(system("space"), "statfs");
  const [blocks, bfree] = [Math.floor(bytes / BLOCK), Math.floor(freeBytes / BLOCK)];
  const space = { type: TMPFS, bsize: BLOCK, frsize: BLOCK, blocks, bfree, bavail: bfree, files, ffree };
  return options?.bigint ? shapes().asBigInts(space) : space;
}
