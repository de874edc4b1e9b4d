import { createHash } from "node:crypto";
import fs, { type Stats } from "node:fs";
import { parentOf } from "../plan/paths.ts";
import { OWNER_READ } from "../plan/reverse.ts";
import type { Seen } from "../protocol/changes.ts";
import { MB } from "../protocol/limits.ts";
import { pace } from "./pace.ts";

const PART_BYTES = 4 * MB;
// Whatever has taken a file's place since it was looked at must neither be followed nor block.
const READ = fs.constants.O_RDONLY | fs.constants.O_NOFOLLOW | fs.constants.O_NONBLOCK;

export function modeOf(stats: Stats): number {
  return stats.mode & 0o7777;
}

export function errorCode(error: unknown): string | undefined {
  return (error as NodeJS.ErrnoException | undefined)?.code;
}

/** Reads the workspace without following any link. It remembers which paths are folders, so make one for each pass. */
export class Disk {
  readonly #root: string;
  readonly #folders = new Set(["."]);

  constructor(root: string) {
    this.#root = root;
  }

  at(path: string): string {
    return `${this.#root}/${path}`;
  }

  isFolder(path: string): boolean {
    if (!this.#folders.has(path) && this.stat(path)?.isDirectory()) this.#folders.add(path);
    return this.#folders.has(path);
  }

  /** Nothing is at a path that leads through a link or a file. */
  stat(path: string): Stats | undefined {
    return this.isFolder(parentOf(path)) ? fs.lstatSync(this.at(path), { throwIfNoEntry: false }) : undefined;
  }

  /** Whether `path`, of which `stats` were just taken, holds `expected`. Times do not count. */
  async holds(path: string, stats: Stats | undefined, expected: Seen | null): Promise<boolean> {
    if (!stats || !expected) return !stats && !expected;
    if (expected.type === "symlink")
      return stats.isSymbolicLink() && fs.readlinkSync(this.at(path)) === expected.target;
    if (modeOf(stats) !== expected.mode) return false;
    if (expected.type === "directory") return stats.isDirectory();
    if (!stats.isFile() || stats.size !== expected.size) return false;
    const digest = await this.digest(path);
    // A plan may close a file to its own committer, and must not thereby block its rollback or its undo.
    return digest === undefined ? !(expected.mode & OWNER_READ) : digest === expected.digest;
  }

  /** Undefined if the file may not be read. */
  async digest(path: string): Promise<string | undefined> {
    const hash = createHash("sha256");
    try {
      for (const part of this.parts(path)) {
        hash.update(part);
        await pace();
      }
    } catch (error) {
      if (errorCode(error) === "EACCES") return undefined;
      throw error;
    }
    return hash.digest("base64url");
  }

  /** A file's bytes, a part at a time, so that no file is too large. */
  *parts(path: string): Generator<Uint8Array> {
    const file = fs.openSync(this.at(path), READ);
    try {
      for (let left = fs.fstatSync(file).size; left > 0; ) {
        const part = Buffer.allocUnsafe(Math.min(left, PART_BYTES));
        const length = fs.readSync(file, part);
        if (length === 0) return;
        left -= length;
        yield part.subarray(0, length);
      }
    } finally {
      fs.closeSync(file);
    }
  }
}
