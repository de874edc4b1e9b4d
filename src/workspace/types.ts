import type fs from "node:fs";
import type { Volume } from "memfs";

/** The calls that a commit makes on a workspace. `node:fs` has them, and so has memfs. */
export type FileSystem = Pick<
  typeof fs,
  | `${"access" | "chmod" | "close" | "fchmod" | "fstat" | "ftruncate" | "futimes" | "lchown" | "link" | "lstat"}Sync`
  | `${"lutimes" | "mkdir" | "open" | "read" | "readdir" | "readlink" | "rename" | "rmdir" | "symlink"}Sync`
  | `${"unlink" | "write"}Sync`
  | "fsync"
  | "ftruncate"
  | "unlink"
  | "write"
>;

/** How the host reads a script, an agent or a workflow, by an absolute path that may lie in the workspace or outside. */
export interface HostFiles {
  exists(file: string): boolean;
  stat(file: string): fs.Stats | undefined;
  lstat(file: string): fs.Stats | undefined;
  read(file: string): Buffer;
  entries(folder: string): fs.Dirent[];
  /** The matches, relative to `folder`. */
  glob(pattern: string, folder: string): string[];
  /** Resolves the links in as much of `file` as exists. */
  realPath(file: string): string;
}

/** The files that guests work on: a folder, or a volume in memory. */
export interface Workspace {
  /** Random, so that nothing kept for one runtime can serve another. */
  readonly id: string;
  readonly inMemory: boolean;
  readonly volume?: Volume;
  /** The path by which the host names it: a folder's real path, or `MEMORY_ROOT`. */
  readonly root: string;
  readonly fs: FileSystem;
  readonly hostFiles: HostFiles;
  /** Where `fs` has a path that is relative to the workspace. */
  at(path: string): string;
  /**
   * Call it before entries of these sizes come and go, and hold what it gives until they have. Throws `QUOTA_EXCEEDED`
   * if a volume would pass its bound.
   */
  admit(changes: Iterable<SizeChange>): Disposable | undefined;
}

/** A folder or a link has the size 0, and what is not there has none. */
export interface SizeChange {
  path: string;
  from: number | undefined;
  to: number | undefined;
}
