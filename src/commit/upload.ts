import { CHUNK_BYTES } from "../ledger/bodies.ts";
import { newId } from "../ledger/plans.ts";
import { misuse, SafeworldError } from "../protocol/errors.ts";
import { parentOf } from "../util/paths.ts";
import { printableLine } from "../util/printable.ts";
import { pathInside } from "../workspace/paths.ts";
import type { Workspace } from "../workspace/types.ts";
import { isPlain } from "./access.ts";
import { readAttributes, writeAttributes } from "./attributes.ts";
import { RootedDisk } from "./disk.ts";
import { faultAt, unless } from "./faults.ts";
import { modeOf, OWNER_READ_WRITE, PERMISSIONS, withoutGroupRights } from "./modes.ts";

const NEW_FILE_MODE = 0o666;

const lastUploads = new WeakMap<Workspace, Promise<unknown>>();

/**
 * Puts the host's own file in the workspace, whole or not at all. It follows no link, since a guest may have made one.
 * To a commit it is one more outside writer, so it takes no lock, and an effect may call it. Uploads take turns, or
 * a large one would land on top of a later, smaller one.
 */
export function upload(workspace: Workspace, given: string, bytes: Uint8Array): Promise<void> {
  const done = Promise.resolve(lastUploads.get(workspace)).then(() => uploadNow(workspace, given, bytes));
  lastUploads.set(workspace, Promise.allSettled([done]));
  return done;
}

async function uploadNow(workspace: Workspace, given: string, bytes: Uint8Array): Promise<void> {
  const path = pathInside("writeFile", given);
  if (given.endsWith("/")) refuse(given, "names a folder");
  const disk = new RootedDisk(workspace);
  try {
    const missing = missingFolders(disk, path);
    const old = disk.stat(path);
    if (old && !old.isFile()) refuse(path, old.isDirectory() ? "is a folder" : "is a link or a special file");
    const folders = missing.map((folder) => ({ path: folder, from: undefined, to: 0 }));
    using _room = workspace.admit([...folders, { path, from: old?.size, to: bytes.length }]);
    for (const folder of missing) disk.mkdir(folder, PERMISSIONS);
    await replace(disk, path, bytes);
  } catch (error) {
    if (error instanceof SafeworldError) throw error;
    throw new SafeworldError("COMMIT_FAILED", `${(faultAt(path, error) as Error).message}.`);
  }
}

function missingFolders(disk: RootedDisk, path: string): string[] {
  const missing: string[] = [];
  for (let folder = parentOf(path); !disk.isFolder(folder); folder = parentOf(folder)) {
    if (disk.stat(folder)) refuse(folder, "is a file or a link, and not a folder");
    missing.unshift(folder);
  }
  return missing;
}

async function replace(disk: RootedDisk, path: string, bytes: Uint8Array): Promise<void> {
  const { workspace } = disk;
  const old = disk.stat(path);
  const temporary = `${parentOf(path)}/.safeworld-${newId()}`;
  const attributes = old && (await readAttributes(workspace, [path])).get(path);
  const entry = { path: temporary, isFolder: false, mode: OWNER_READ_WRITE };
  const special = attributes && !isPlain(attributes) ? [{ ...entry, attributes }] : [];
  try {
    const isCarried = await writeAttributes(workspace, special);
    using file = disk.open(
      temporary,
      disk.stat(temporary) ? "write" : "create",
      old ? OWNER_READ_WRITE : NEW_FILE_MODE,
    );
    await file.append(chunked(bytes));
    if (old) {
      const keepsGroup = disk.keepOwner(temporary, old) !== "none" && attributes && isCarried;
      file.setMode((keepsGroup ? modeOf(old) : withoutGroupRights(modeOf(old))) & PERMISSIONS);
    }
    await file.flush();
    disk.rename(temporary, path);
  } finally {
    unless(["ENOENT"], () => disk.unlink(temporary));
  }
}

function* chunked(bytes: Uint8Array): Generator<Uint8Array> {
  for (let at = 0; at < bytes.length; at += CHUNK_BYTES) yield bytes.subarray(at, at + CHUNK_BYTES);
}

function refuse(path: string, why: string): never {
  misuse(`writeFile: '${printableLine(path)}' ${why}.`);
}
