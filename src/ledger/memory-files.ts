import { randomUUID } from "node:crypto";
import { pace } from "../util/pace.ts";
import { CHUNK_BYTES } from "./bodies.ts";
import type { LargeBodies } from "./body-files.ts";

/** The large bodies of a ledger in memory. SQLite would not give their pages back once they are forgotten. */
export class MemoryFiles implements LargeBodies {
  readonly #files = new Map<string, Uint8Array[]>();

  async write(chunks: Iterable<Uint8Array>): Promise<string> {
    const name = randomUUID();
    const copies: Uint8Array[] = [];
    for (const chunk of chunks) {
      for (let at = 0; at < chunk.length; at += CHUNK_BYTES) {
        copies.push(new Uint8Array(chunk.subarray(at, at + CHUNK_BYTES)));
      }
      await pace();
    }
    this.#files.set(name, copies);
    return name;
  }

  writeNow(): never {
    throw new Error("A ledger in memory is never migrated.");
  }

  *read(name: string): Generator<Uint8Array> {
    yield* this.#files.get(name) ?? [];
  }

  remove(name: string): void {
    this.#files.delete(name);
  }

  removeAbandoned(): void {}
}
