import { randomUUID } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { CHUNK_BYTES } from "./bodies.ts";

/** A file that no row names may still be being written. After this long without a write, its writer is gone. */
const ABANDONED_MS = 3_600_000;

export type LargeBodies = Pick<BodyFiles, keyof BodyFiles>;

/**
 * The folder of large bodies. Each file has a name of its own, not its digest, so a process that deletes a body cannot
 * delete the copy that another has just stored.
 */
export class BodyFiles {
  readonly #folder: string;

  constructor(folder: string) {
    this.#folder = folder;
  }

  /** Gives the new file's name, once it would survive a power cut. */
  async write(chunks: Iterable<Uint8Array>): Promise<string> {
    const name = this.#newName();
    try {
      await using file = await fs.promises.open(this.#at(name), "wx", 0o600);
      for (const chunk of chunks) await file.writeFile(chunk);
      await file.sync();
      await using folder = await fs.promises.open(this.#folder, "r");
      await folder.sync();
      return name;
    } catch (error) {
      this.remove(name);
      throw error;
    }
  }

  /** For a migration, which is one transaction and so cannot wait. `removeAbandoned` tidies up if it fails. */
  writeNow(chunks: Iterable<Uint8Array>): string {
    const name = this.#newName();
    for (const chunk of chunks) fs.appendFileSync(this.#at(name), chunk, { mode: 0o600 });
    for (const written of [this.#at(name), this.#folder]) {
      const descriptor = fs.openSync(written, "r");
      try {
        fs.fsyncSync(descriptor);
      } finally {
        fs.closeSync(descriptor);
      }
    }
    return name;
  }

  /** No descriptor outlasts a chunk, so a reader may stop at any point. */
  *read(name: string, size: number): Generator<Uint8Array> {
    for (let at = 0; at < size; at += CHUNK_BYTES) {
      const chunk = Buffer.allocUnsafe(Math.min(size - at, CHUNK_BYTES));
      const file = fs.openSync(this.#at(name), "r");
      let length: number;
      try {
        length = fs.readSync(file, chunk, 0, chunk.length, at);
      } finally {
        fs.closeSync(file);
      }
      yield chunk.subarray(0, length);
    }
  }

  remove(name: string): void {
    fs.rmSync(this.#at(name), { force: true });
  }

  /** Removes what killed processes left. */
  removeAbandoned(isInUse: (name: string) => boolean): void {
    for (const name of fs.existsSync(this.#folder) ? fs.readdirSync(this.#folder) : []) {
      const stats = isInUse(name) ? undefined : fs.statSync(this.#at(name), { throwIfNoEntry: false });
      if (stats && stats.mtimeMs < Date.now() - ABANDONED_MS) this.remove(name);
    }
  }

  /** Not recursive, so that a state folder that was deleted is not made again without its database. */
  #newName(): string {
    try {
      fs.mkdirSync(this.#folder, 0o700);
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "EEXIST") throw error;
    }
    return randomUUID();
  }

  #at(name: string): string {
    return path.join(this.#folder, path.basename(name));
  }
}
