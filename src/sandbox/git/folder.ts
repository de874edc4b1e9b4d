import { DIRECTORY, FILE } from "../../protocol/file-calls.ts";
import { GIT_FATAL, GIT_UNSUPPORTED } from "../../protocol/git-calls.ts";
import type { FileStats } from "../../protocol/volume.ts";
import { childOf, parentOf } from "../../util/paths.ts";
import type { Disk } from "../fs/disk.ts";

export function fatal(message: string): never {
  throw Object.assign(new Error(message), { code: GIT_FATAL });
}

/** `what` is the subject of "is not supported". */
export function unsupported(what: string): never {
  throw Object.assign(new Error(what), { code: GIT_UNSUPPORTED });
}

export const corrupt = (what: string): never => fatal(`${what} is corrupt`);

/** Git's names are bytes, which are held one to a character. */
export const toByteString = (text: string): string => Buffer.from(text).toString("latin1");
export const fromByteString = (bytes: string): string =>
  /[\x80-\xff]/.test(bytes) ? Buffer.from(bytes, "latin1").toString() : bytes;

/** The run's limits, for work that happens outside its isolate. */
export interface Budget {
  /** Ends the run if its time is up. */
  tick(): void;
  /** Throws unless this many bytes may be held at once. */
  admit(size: number): void;
}

/**
 * A repository's own folder, read past the gate. It is always the disk's and no link is followed, so nothing that a
 * guest wrote can say which path an object has.
 */
export class GitFolder {
  readonly path: string;
  readonly budget: Budget;
  readonly #disk: Disk;
  readonly #folders = new Map<string, boolean>([[".", true]]);

  constructor(disk: Disk, path: string, budget: Budget) {
    this.#disk = disk;
    this.path = path;
    this.budget = budget;
  }

  stat(name: string): FileStats | undefined {
    return this.#stat(this.#pathOf(name));
  }

  read(name: string): Buffer | undefined {
    if ((this.stat(name)?.mode ?? 0) >> 12 !== FILE) return undefined;
    return Buffer.from(this.#disk.read(this.#pathOf(name), this.budget.admit, false));
  }

  text(name: string): string {
    return this.read(name)?.toString("latin1") ?? "";
  }

  /** Of a file that `list` gave. Valid until the next call. */
  readPart(name: string, length: number, position: number): Buffer {
    return this.#disk.readPart(this.#pathOf(name), length, position);
  }

  list(name: string, type = FILE): string[] {
    const path = this.#pathOf(name);
    return this.#isFolder(path) ? this.#disk.list(path).flatMap((each) => (each.type === type ? each.name : [])) : [];
  }

  #pathOf(name: string): string {
    return childOf(this.path, name);
  }

  #stat(path: string): FileStats | undefined {
    this.budget.tick();
    return this.#isFolder(parentOf(path)) ? this.#disk.stat(path) : undefined;
  }

  #isFolder(path: string): boolean {
    if (!this.#folders.has(path)) this.#folders.set(path, (this.#stat(path)?.mode ?? 0) >> 12 === DIRECTORY);
    return this.#folders.get(path) as boolean;
  }
}
