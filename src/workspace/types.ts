import type fs from "node:fs";

/** The calls that the host makes on a workspace. `node:fs` has them, and so has memfs. */
export type FileSystem = Pick<
  typeof fs,
  | `${"access" | "chmod" | "close" | "exists" | "fchmod" | "fstat" | "ftruncate" | "futimes" | "lchown" | "link"}Sync`
  | `${"lstat" | "lutimes" | "mkdir" | "open" | "read" | "readdir" | "readFile" | "readlink" | "realpath"}Sync`
  | `${"rename" | "rmdir" | "stat" | "symlink" | "unlink" | "write"}Sync`
  | "fsync"
  | "ftruncate"
  | "unlink"
  | "write"
>;

/** The files that guests work on: a folder, or a volume in memory. */
export interface Workspace {
  /** Random, so that nothing kept for one runtime can serve another. */
  readonly id: string;
  readonly inMemory: boolean;
  /** The path by which the host names it: a folder's real path, or `/workspace`. */
  readonly root: string;
  readonly fs: FileSystem;
  /** Where `fs` has a path that is relative to the workspace. */
  at(path: string): string;
}
