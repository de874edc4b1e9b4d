import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import type { Attributes } from "../ledger/commits.ts";
import { pace } from "../util/pace.ts";
import type { Workspace } from "../workspace/types.ts";
import { readPax, writePax } from "./pax.ts";

/**
 * Node has no call for ACLs or extended attributes, and the host loads no addon. The system's `tar` reads and sets both,
 * for any number of files in one process.
 */

export const ACCESS_ACL = "SCHILY.acl.access";
export const DEFAULT_ACL = "SCHILY.acl.default";
/** `system.*` repeats the ACLs, and the kernel decides on `security.*`. */
const CARRIED = /^SCHILY\.(acl\.|xattr\.(?!system\.|security\.))/;
const OPTIONS = ["-f", "-", "--xattrs", "--acls", "--numeric-owner"];
/** Never the host's own PATH, which may lead into the workspace. The last variable keeps macOS from adding entries. */
const ENVIRONMENT = {
  PATH: "/usr/bin:/bin:/usr/local/bin:/run/current-system/sw/bin",
  LC_ALL: "C.UTF-8",
  COPYFILE_DISABLE: "1",
};

/** The attributes of each of `paths` that could be read. No two may be names of one file. */
export async function readAttributes(workspace: Workspace, paths: readonly string[]): Promise<Map<string, Attributes>> {
  const found = new Map<string, Attributes>();
  // A volume has no attributes.
  if (paths.length === 0 || workspace.inMemory) return new Map(paths.map((path) => [path, {}]));
  const list = paths.map((path) => `./${path}\0`).join("");
  const { child, done } = tar(workspace.root, ["-c", "--format=pax", "--no-recursion", "--null", "-T", "-"], [list]);
  for await (const { path, records } of readPax(child.stdout)) {
    const carried = Object.entries(records).filter(([key]) => CARRIED.test(key));
    found.set(path.slice("./".length), Object.fromEntries(carried));
    await pace();
  }
  await done;
  return found;
}

export interface Attributed {
  path: string;
  isFolder: boolean;
  /** The mode that it has, or is to have, while it is closed to all but its owner. */
  mode: number;
  attributes: Attributes;
}

/**
 * Creates each file empty, and gives it and each folder just these ACLs, whatever it inherited. They grant nothing
 * until the entry is given its mode. False if any could not be set.
 */
export async function writeAttributes(workspace: Workspace, entries: readonly Attributed[]): Promise<boolean> {
  if (entries.length === 0 || workspace.inMemory) return true;
  const archive = writePax(
    entries.map(({ path, attributes, ...entry }) => ({
      ...entry,
      path: `./${path}`,
      records: { ...attributes, [ACCESS_ACL]: closedAcl(attributes[ACCESS_ACL], entry.isFolder) },
    })),
  );
  const everyKind = process.platform === "linux" ? ["--xattrs-include=*"] : [];
  return tar(workspace.root, ["-x", "-p", "-m", "--no-same-owner", ...everyKind], archive).done;
}

/** An ACL that names a user or a group has a mask. One that has none only repeats the mode. */
export function namesOthers(acl: string | undefined): acl is string {
  return acl?.includes("mask::") === true;
}

/** The ACLs that a new entry gets from its folder's default ACL. */
export function handedDown(acl: string | undefined, isFolder = true): Attributes {
  return acl === undefined ? {} : { [ACCESS_ACL]: acl, ...(isFolder && { [DEFAULT_ACL]: acl }) };
}

/** The most that a default ACL lets a new entry's group and others have, as a mode. */
export function limitOf(acl: string): number {
  const rights = (tag: string): number => {
    const letters = new RegExp(`\\b${tag}::(...)`).exec(acl)?.[1] ?? "rwx";
    return Number.parseInt(letters.replace(/\w/g, "1").replaceAll("-", "0"), 2);
  };
  return 0o7700 | (rights(namesOthers(acl) ? "mask" : "group") << 3) | rights("other");
}

/** `chmod` sets just the entries that this changes. */
export function closedAcl(acl: string | undefined, isFolder: boolean): string {
  return (namesOthers(acl) ? acl : "user::---\ngroup::---\nother::---\n")
    .replace(/\b(mask|other)::.../g, "$1::---")
    .replace(/\buser::.../, isFolder ? "user::rwx" : "user::rw-");
}

/** `done` says whether all went well. Some faults are only warnings to `tar`, so that takes silence too. */
function tar(
  cwd: string,
  args: string[],
  input: Iterable<string | Buffer>,
): { child: ChildProcessWithoutNullStreams; done: Promise<boolean> } {
  // A group of its own, so that Ctrl-C lets the commit finish.
  const child = spawn("tar", [...args, ...OPTIONS], { cwd, env: ENVIRONMENT, detached: true });
  const status = new Promise((resolve) => child.once("close", resolve).once("error", resolve));
  // One that is missing, or knows no such options, stops reading.
  Readable.from(input).pipe(child.stdin.on("error", () => {}));
  const done = Promise.all([status, text(child.stderr)]).then(([code, complaints]) => code === 0 && complaints === "");
  return { child, done };
}
