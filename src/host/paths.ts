import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { misuse } from "../protocol/errors.ts";
import { digestOf } from "../util/digest.ts";
import { printableLine } from "../util/printable.ts";
import type { Workspace } from "../workspace/types.ts";

export function workspaceRoot(root: string): string {
  if (fs.statSync(root, { throwIfNoEntry: false })?.isDirectory()) return fs.realpathSync.native(root);
  misuse(`The workspace ${root} is not a folder.`);
}

/** The folder that holds the state of all the user's workspaces. */
export function defaultStateHome(): string {
  const { XDG_STATE_HOME = "" } = process.env;
  return path.join(
    path.isAbsolute(XDG_STATE_HOME) ? XDG_STATE_HOME : path.join(os.homedir(), ".local/state"),
    "safeworld",
  );
}

/** Keyed by the workspace's real path, so that a plan can never be applied to another. */
export function stateFolder(home: string, root: string): string {
  const key = Buffer.from(digestOf(root), "base64url").toString("hex", 0, 8);
  return path.join(home, `${path.basename(root).slice(0, 40)}-${key}`);
}

/** A file that the host's caller named. A relative path cannot climb out of memory and onto the host's disk. */
export function namedFile({ root, inMemory }: Workspace, file: string): string {
  const absolute = path.resolve(root, file);
  if (!inMemory || path.isAbsolute(file) || inWorkspace(root, absolute)) return absolute;
  misuse(`${printableLine(file)} is outside the workspace. Name a file of the host's by its absolute path.`);
}

/** `file` as the gate names it, or undefined if it lies outside the workspace. */
export function inWorkspace(root: string, file: string): string | undefined {
  const relative = path.relative(root, file);
  return relative.split("/", 1)[0] === ".." ? undefined : relative || ".";
}
