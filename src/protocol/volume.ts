import type { ErrnoCode } from "./file-errors.ts";

/** How a worker reads a workspace in memory: it asks the host, and waits. No path leads through a link. */

export type VolumeQuestion = { kind: "volume" } & (
  | { want: "entries"; paths: string[]; withBytes: boolean }
  | { want: "listing"; path: string }
  | { want: "bytes"; path: string; position: number; length: number }
);

export interface VolumeAnswers {
  /** One for each path, null where there is nothing. The answer stops early once it fills a page. */
  entries: (VolumeEntry | null)[];
  /** As `entriesValue` writes it. */
  listing: string;
  bytes: Uint8Array;
}

export type VolumeAnswer<Want extends keyof VolumeAnswers> = { value: VolumeAnswers[Want] } | { errno: ErrnoCode };

export type FileStats = Record<
  "mode" | "size" | "ino" | "dev" | "nlink" | "uid" | "gid" | `${"a" | "m" | "c" | "birth"}timeMs`,
  number
>;

export interface VolumeEntry {
  stats: FileStats;
  target?: string;
  /** Only a small file's, and only if they were asked for. */
  bytes?: Uint8Array;
}

export const MAX_ENTRIES_ASKED = 256;
/** Whoever runs the worker, a guest is this user in a volume: the owner of every file, and not root. */
export const VOLUME_USER = 1000;
