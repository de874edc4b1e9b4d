import type { Stats } from "node:fs";
import { posix } from "node:path";
import * as z from "zod";
import { RootedDisk } from "../commit/disk.ts";
import { errorCode, unless } from "../commit/faults.ts";
import { leavesWorkspace } from "../gate/paths.ts";
import { PAGE } from "../protocol/job.ts";
import { entriesValue } from "../protocol/looks.ts";
import {
  type FileStats,
  MAX_ENTRIES_ASKED,
  VOLUME_USER,
  type VolumeAnswer,
  type VolumeAnswers,
} from "../protocol/volume.ts";
import { typeOf } from "../sandbox/fs/folder-source.ts";
import { parentOf } from "../util/paths.ts";
import type { Workspace } from "../workspace/types.ts";

/** A file of up to this size comes with its entry, which saves a second question. */
const SMALL_FILE_BYTES = 64 * 1024;

const Path = z
  .string()
  .max(8192)
  .refine((path) => !leavesWorkspace(path) && !path.includes("/../"));

const Question = z.discriminatedUnion("want", [
  z.object({ want: z.literal("entries"), paths: z.array(Path).max(MAX_ENTRIES_ASKED), withBytes: z.boolean() }),
  z.object({ want: z.literal("listing"), path: Path }),
  z.object({ want: z.literal("bytes"), path: Path, position: z.int().min(0), length: z.int().min(0).max(PAGE.bytes) }),
]);

/** A worker can ask only about the workspace of the run that it holds, and never about a folder on the host's disk. */
export function answerFromVolume(workspace: Workspace, untrustedQuestion: unknown): VolumeAnswer<keyof VolumeAnswers> {
  if (!workspace.inMemory) throw new TypeError("this workspace is not in memory");
  const question = Question.parse(untrustedQuestion);
  const disk = new RootedDisk(workspace);
  try {
    const { want } = question;
    const folders =
      want === "entries"
        ? question.paths.map(parentOf)
        : [want === "listing" ? question.path : parentOf(question.path)];
    if (!new Set(folders).values().every((folder) => isPlainFolder(workspace, folder))) return { errno: "ENOENT" };
    if (question.want === "entries") return { value: entriesAt(disk, question.paths, question.withBytes) };
    if (question.want === "bytes") return { value: bytesAt(disk, question.path, question.position, question.length) };
    return { value: entriesValue(disk.entries(question.path).map((one) => ({ name: one.name, type: typeOf(one) }))) };
  } catch (error) {
    // The volume may have changed since the worker last looked.
    return { errno: errorCode(error) === "EACCES" ? "EACCES" : "ENOENT" };
  }
}

/** A commit may have put a link in a folder's place since the worker asked the gate about a path in it. */
function isPlainFolder({ root, hostFiles }: Workspace, folder: string): boolean {
  const named = posix.join(root, folder);
  return hostFiles.exists(named) && hostFiles.realPath(named) === named;
}

function entriesAt(disk: RootedDisk, paths: string[], withBytes: boolean): VolumeAnswers["entries"] {
  const entries: VolumeAnswers["entries"] = [];
  let sent = 0;
  for (const path of paths) {
    const stats = disk.lstat(path);
    if (!stats) {
      entries.push(null);
      continue;
    }
    const isSmall = withBytes && stats.isFile() && stats.size <= SMALL_FILE_BYTES;
    const bytes = isSmall ? unless(["EACCES"], () => bytesAt(disk, path, 0, stats.size)) : undefined;
    const target = stats.isSymbolicLink() ? disk.readlink(path) : undefined;
    entries.push({ stats: fieldsOf(stats), ...(bytes && { bytes }), ...(target && { target }) });
    sent += bytes?.length ?? 0;
    if (sent >= PAGE.bytes) break;
  }
  return entries;
}

function bytesAt(disk: RootedDisk, path: string, position: number, length: number): Uint8Array {
  using file = disk.open(path, "read");
  return file.read(position, length);
}

function fieldsOf({ mode, size, ino, dev, nlink, atimeMs, mtimeMs, ctimeMs, birthtimeMs }: Stats): FileStats {
  return { mode, size, ino, dev, nlink, uid: VOLUME_USER, gid: VOLUME_USER, atimeMs, mtimeMs, ctimeMs, birthtimeMs };
}
