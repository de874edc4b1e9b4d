import type { FileStats } from "../../protocol/volume.ts";

export interface DiskEntry {
  name: string;
  type: number;
  /** Its name is not UTF-8. */
  isStray: boolean;
}

export interface SourceFile {
  readonly stats: FileStats;
  /** Reads until `into` is full or the file ends, and gives the part that was filled. */
  fill(into: Buffer, position: number): Buffer;
  [Symbol.dispose](): void;
}

/** Where one run's real files come from. Every link in a path has been resolved, and a failure is an `Errno`. */
export interface FileSource {
  /** What an absolute link starts with if it leads into these files. */
  readonly root: string;
  /** Whom their permission bits bind. */
  readonly user: number;
  /** It is known to find a name under no other spelling. A disk has to be tried. */
  readonly isExact?: boolean;
  stat(path: string): FileStats | undefined;
  readlink(path: string): string;
  list(path: string): DiskEntry[];
  open(path: string): SourceFile;
}
