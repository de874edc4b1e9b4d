import fs from "node:fs";
import path from "node:path";
import { GUEST_ROOT, PACKAGES_ROOT, SCRATCH_ROOT } from "../protocol/changes.ts";
import { misuse } from "../protocol/errors.ts";
import type { Folders } from "../protocol/job.ts";
import { PYODIDE_ROOT } from "../protocol/python-calls.ts";
import { isRecord } from "../util/values.ts";
import { inWorkspace } from "./paths.ts";

export interface MountOptions {
  /** A folder that holds `node_modules`. Guests can import its packages, after the workspace's own. */
  packages?: string;
  /** Folders that guests may read, by the absolute path at which they see each. */
  mounts?: Record<string, string>;
}

/** Where guests find something else. */
const TAKEN = [
  GUEST_ROOT,
  SCRATCH_ROOT,
  PACKAGES_ROOT,
  PYODIDE_ROOT,
  "/dev",
  "/script",
  "/agent",
  "/skills",
  "/outside",
];
const PLAIN_PATH = /^(?:\/(?!\.\.?(?:\/|$))[^/\0]+)+$/;

/** Checks the options, which is due before a process is started with them. */
export function foldersOf({ packages, mounts = {} }: MountOptions): Folders {
  if (!isRecord(mounts)) {
    misuse('mounts must be an object, such as { "/data": "/srv/reference" }.');
  }
  const folders: Folders = {};
  for (const [given, folder] of Object.entries(mounts)) {
    const at = given.replace(/(?<=.)\/$/, "");
    if (!PLAIN_PATH.test(at)) misuse(`Cannot mount at '${given}': give a plain absolute path, such as /data.`);
    const rival = [...TAKEN, ...Object.keys(folders)].find((other) => inWorkspace(other, at) || inWorkspace(at, other));
    if (rival) misuse(`Cannot mount at ${at}, which overlaps ${rival}. Choose another path, such as /mnt${at}.`);
    folders[at] = realFolder(folder) ?? misuse(`Cannot mount ${folder} at ${at}: it is not a folder.`);
  }
  if (packages === undefined) return folders;
  folders[PACKAGES_ROOT] =
    (realFolder(packages) && realFolder(path.join(packages, "node_modules"))) ??
    misuse(`packages must be a folder that holds node_modules, and ${packages} is not. Run npm install there.`);
  return folders;
}

/** Through a mount, a guest would read `place` whatever the policy says. */
export function refuseExposing(folders: Folders, place: string, what: string): void {
  for (const [at, folder] of Object.entries(folders)) {
    if (inWorkspace(folder, place)) misuse(`Cannot mount ${folder} at ${at}: it holds ${what}. Mount less.`);
  }
}

function realFolder(folder: unknown): string | undefined {
  const isFolder = typeof folder === "string" && fs.existsSync(folder) && fs.statSync(folder).isDirectory();
  return isFolder ? fs.realpathSync.native(folder) : undefined;
}
