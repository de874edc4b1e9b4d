import type { Marks } from "./data.ts";
import { MB } from "./limits.ts";

/**
 * What a run leaves behind. Every path here is relative to the workspace, with `/` between its segments, none of
 * which is empty, `.`, `..` or a symlink. Every mode is the nine permission bits, plus setuid, setgid and sticky
 * where the disk has them.
 */

/** The ledger keeps the base of a changed text file, which is what the disk held, up to this size. */
export const MAX_BASE_BYTES = 4 * MB;

/** Where guests see the workspace. It is their working directory. */
export const GUEST_ROOT = "/workspace";

/** The one other folder that guests can change. A change there has its absolute path, and is in no plan. */
export const SCRATCH_ROOT = "/tmp";

/** Where guests see the packages that the host shares. Node looks there last, from any folder. */
export const PACKAGES_ROOT = "/node_modules";

export interface SeenFile {
  type: "file";
  mode: number;
  size: number;
  /** SHA-256 of the bytes, in base64url. Content, not time, so that it means the same on any machine. */
  digest: string;
}
export interface Directory {
  type: "directory";
  mode: number;
}
interface Symlink {
  type: "symlink";
  target: string;
}

/** What the disk held at a path. */
export type Seen = SeenFile | Directory | Symlink;

/**
 * The first `size` bytes of the body with this digest. It is in the ledger's store, or with a `path` it is the file
 * that the disk has there, so that a copy or an append holds only what it adds.
 */
export interface Part {
  digest: string;
  size: number;
  path?: string;
}

/**
 * A written file is its `parts`, joined. Only the first can be on the disk. Any other file is the one that the disk has
 * at `from`: a move, or with its own path a change of mode or time. `from` is always a changed path too, and no two
 * files share one. `mtimeMs` is there only if the guest set it.
 */
export type PendingFile = SeenFile & { mtimeMs?: number } & (Written | { from: string });

interface Written {
  parts: Part[];
  /** The disk has another file at this path: this one was renamed into place, or made after that was deleted. */
  replaces?: true;
}

interface PendingDirectory extends Directory {
  /** Where the disk has the folder that was moved here. A commit makes it anew, with that one's owner and attributes. */
  origin?: string;
  /** The disk has another folder at this path, and this one is new. One that was moved here has `origin` instead. */
  replaces?: true;
}

/** What a workbench holds at a path. */
export type Entry = PendingFile | PendingDirectory | Symlink;

/**
 * The net change to one path; `null` is nothing there. `before` is what the disk held when the workbench first touched
 * the path. A deleted or moved folder has a change for everything inside it.
 */
export interface Change {
  path: string;
  before: Seen | null;
  after: Entry | null;
  /** For a file with new bytes that was also renamed: the path that the disk has it at. A commit moves that file. */
  renamedFrom?: string;
}

/** A file whose bytes a run read from the disk. */
export type Read = [path: string, digest: string];

/** A call to a host function that changes something. It waits in the plan. */
export interface Effect extends Marks {
  /** Unique to this call: the idempotency key. */
  key: string;
  /** The host function's name. */
  name: string;
  action: string;
  resource: string;
  /** The resource depends on a hole, so `resource` only says that, and the gate is asked at the commit. */
  hasLateResource?: true;
  /** JSON data, as the guest sent it. The marks say where it has bytes and holes. */
  input: unknown;
  /** The `context` of the run that made the call, as JSON text. It is for the host function, and is shown to nobody. */
  context?: string;
}

/** What a plan's numbered steps can be, and so what a commit's scope can name. */
export const OPERATION_KINDS = [
  "create",
  "overwrite",
  "delete",
  "move",
  "mkdir",
  "rmdir",
  "chmod",
  "symlink",
  "effect",
] as const;

export function sameContent(a: Seen | null, b: Seen | null): boolean {
  if (a === null || b === null) return a === b;
  if (a.type === "symlink") return b.type === "symlink" && a.target === b.target;
  if (a.type === "directory") return b.type === "directory" && a.mode === b.mode;
  return b.type === "file" && a.mode === b.mode && a.digest === b.digest;
}

/** A change that puts back what the disk has. Applied to a workbench, it cancels the one pending on its path. */
export function isNoChange(change: Change): boolean {
  const { before, after } = change;
  return (
    sameContent(before, after) && !(after?.type === "file" && after.mtimeMs !== undefined) && !replacesFolder(change)
  );
}

/** Where the disk has the folder that a change leaves at its path, unless that is a new one. */
export function diskFolderOf({ path, before, after }: Change): string | undefined {
  if (after?.type !== "directory") return undefined;
  return after.origin ?? (before?.type === "directory" && !after.replaces ? path : undefined);
}

/** The entry at `path` for the folder that the disk has at `origin`, or for a new one. */
export function folderFrom(origin: string | undefined, mode: number, path: string, before: Seen | null): Entry {
  if (origin === undefined) return { type: "directory", mode, ...(before?.type === "directory" && { replaces: true }) };
  return { type: "directory", mode, ...(origin !== path && { origin }) };
}

/** Whether a change puts another folder in the place of the disk's. */
export function replacesFolder(change: Change): boolean {
  const { path, before, after } = change;
  return before?.type === "directory" && after?.type === "directory" && diskFolderOf(change) !== path;
}

/** What the gate is asked about a change. */
export function actionOf({ before, after }: Change): "fs.mkdir" | "fs.write" {
  return !before && after?.type === "directory" ? "fs.mkdir" : "fs.write";
}

export function partsOf(entry: Entry | Seen | null): readonly Part[] {
  return entry && "parts" in entry ? entry.parts : [];
}

/** The file on the disk that some of an entry's bytes come from. The entry is lost if that file changes. */
export function sourceOf(entry: Entry | Seen | null): Required<Part> | undefined {
  if (entry?.type !== "file") return undefined;
  if ("from" in entry) return { path: entry.from, digest: entry.digest, size: entry.size };
  const [first] = partsOf(entry);
  return first?.path === undefined ? undefined : { ...first, path: first.path };
}

/** Whether a change keeps all of the file that the disk has at its path, and adds to its end. */
export function isAppend({ path, before, after }: Change): boolean {
  if (before?.type !== "file" || after?.type !== "file" || after.size <= before.size) return false;
  const source = sourceOf(after);
  return source?.path === path && source.digest === before.digest && source.size === before.size;
}

/** What the disk holds once `entry` is written to it. */
export function asSeen(entry: Seen | null): Seen | null {
  if (entry?.type === "directory") return { type: "directory", mode: entry.mode };
  return entry?.type === "file" ? { type: "file", mode: entry.mode, size: entry.size, digest: entry.digest } : entry;
}

export function folderOriginOf(entry: Entry | Seen | null): string | undefined {
  return entry && "origin" in entry ? entry.origin : undefined;
}

export function digestIn(entry: Seen | null | undefined): string | undefined {
  return entry?.type === "file" ? entry.digest : undefined;
}
