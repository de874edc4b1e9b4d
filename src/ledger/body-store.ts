import { messageOf, SafeworldError } from "../protocol/errors.ts";
import { MB } from "../protocol/limits.ts";
import { pace } from "../util/pace.ts";
import { type Bodies, type BodySource, CHUNK_BYTES, WrongBytes } from "./bodies.ts";
import type { LargeBodies } from "./body-files.ts";
import { checked } from "./chunks.ts";
import type { Database } from "./database.ts";

/** Small bodies are written in short transactions, so that neither the event loop nor another process waits long. */
const BATCH = { bodies: 500, bytes: 2 * MB };

/** The unary plus keeps SQLite from scanning the index of all large bodies, when the query names just a few. */
const IS_IN_FILE = "+file IS NOT NULL";

interface Row {
  size: number;
  file: string | null;
  bytes: Uint8Array | null;
}

/** A small body is a row, which costs no file and no flush. A large one is a file. */
export class BodyStore implements Bodies {
  readonly #database: Database;
  readonly #files: LargeBodies;

  constructor(database: Database, files: LargeBodies) {
    this.#database = database;
    this.#files = files;
  }

  async keep(holder: string, sources: Iterable<BodySource>): Promise<void> {
    const batch = new Map<string, Uint8Array>();
    let size = 0;
    for (const source of sources) {
      if (source.size > CHUNK_BYTES) await this.#keepLarge(holder, source);
      else if (!batch.has(source.digest)) {
        batch.set(source.digest, Buffer.concat([...checkedChunksOf(source)]));
        size += source.size;
      }
      if (batch.size >= BATCH.bodies || size >= BATCH.bytes) {
        this.put(holder, batch);
        batch.clear();
        size = 0;
      }
      await pace();
    }
    if (batch.size > 0) this.put(holder, batch);
  }

  /** As `keep`, inside the caller's transaction, for a migration. */
  keepNow(holder: string, source: BodySource): void {
    const chunks = checkedChunksOf(source);
    if (this.has(source.digest)) this.hold(holder, [source.digest]);
    else if (source.size > CHUNK_BYTES) this.#addFile(holder, source, this.#files.writeNow(chunks));
    else this.put(holder, [[source.digest, Buffer.concat([...chunks])]]);
  }

  put(holder: string, bodies: Iterable<[digest: string, bytes: Uint8Array]>): void {
    this.#database.transaction(() => {
      const digests: string[] = [];
      for (const [digest, bytes] of bodies) {
        // Storing a body again repairs a damaged one. An empty array may be bound as NULL.
        this.#database.run(
          `INSERT INTO bodies (digest, size, bytes) VALUES (?, ?, coalesce(?, x'')) ON CONFLICT DO
           UPDATE SET size = excluded.size, bytes = excluded.bytes WHERE bytes != excluded.bytes`,
          ...[digest, bytes.length, bytes],
        );
        digests.push(digest);
      }
      this.hold(holder, digests);
    });
  }

  hold(holder: string, digests: Iterable<string>): void {
    this.#database.run(
      "INSERT OR IGNORE INTO holds SELECT ?, bodies.id FROM json_each(?) CROSS JOIN bodies ON digest = value",
      holder,
      JSON.stringify([...digests]),
    );
  }

  release(holder: string): void {
    const alone = `id IN (SELECT body FROM holds WHERE holder = ?1)
                   AND NOT EXISTS (SELECT 1 FROM holds WHERE body = id AND holder != ?1)`;
    this.#database.transaction(() => {
      this.#database.run(`INSERT INTO trash SELECT file FROM bodies WHERE ${alone} AND ${IS_IN_FILE}`, holder);
      this.#database.run(`DELETE FROM bodies WHERE ${alone}`, holder);
      this.#database.run("DELETE FROM holds WHERE holder = ?", holder);
    });
  }

  has(digest: string): boolean {
    return this.#database.get("SELECT 1 FROM bodies WHERE digest = ?", digest) !== undefined;
  }

  *read(digest: string): Generator<Uint8Array> {
    const row = this.#database.get<Row>("SELECT size, file, bytes FROM bodies WHERE digest = ?", digest);
    if (!row) throw unreadable(digest, "they are missing");
    const { size, file, bytes } = row;
    try {
      yield* checked(file === null ? [bytes ?? new Uint8Array()] : this.#files.read(file, size), { digest, size });
    } catch (error) {
      throw unreadable(digest, error instanceof WrongBytes ? "they are damaged" : messageOf(error));
    }
  }

  bytesInFiles(): number {
    const sql = "SELECT total(size) AS bytes FROM bodies WHERE file IS NOT NULL";
    return this.#database.get<{ bytes: number }>(sql)?.bytes ?? 0;
  }

  sweep(): void {
    if (this.#database.inTransaction) return;
    const trash = this.#database.all<{ file: string }>("SELECT file FROM trash");
    for (const { file } of trash) {
      this.#files.remove(file);
      this.#database.run("DELETE FROM trash WHERE file = ?", file);
    }
    this.#files.removeAbandoned(
      (file) => this.#database.get("SELECT 1 FROM bodies WHERE file = ?", file) !== undefined,
    );
  }

  async #keepLarge(holder: string, source: BodySource): Promise<void> {
    this.hold(holder, [source.digest]);
    if (await this.#isSound(holder, source.digest)) return;
    this.#addFile(holder, source, await this.#files.write(checkedChunksOf(source)));
  }

  #addFile(holder: string, { digest, size }: BodySource, file: string): void {
    this.#database.transaction(() => {
      this.#database.run(`INSERT INTO trash SELECT file FROM bodies WHERE digest = ? AND ${IS_IN_FILE}`, digest);
      this.#database.run(
        `INSERT INTO bodies (digest, size, file) VALUES (?, ?, ?) ON CONFLICT DO
         UPDATE SET size = excluded.size, file = excluded.file, bytes = NULL`,
        ...[digest, size, file],
      );
      this.hold(holder, [digest]);
    });
  }

  /** The caller may be about to destroy the only other copy, so a stored one is not taken on trust. */
  async #isSound(holder: string, digest: string): Promise<boolean> {
    const sql = "SELECT 1 FROM bodies JOIN holds ON body = id WHERE digest = ? AND holder = ?";
    if (!this.#database.get(sql, digest, holder)) return false;
    try {
      for (const _ of this.read(digest)) await pace();
      return true;
    } catch {
      return false;
    }
  }
}

function checkedChunksOf(source: BodySource): Iterable<Uint8Array> {
  return source.isChecked ? source.chunks() : checked(source.chunks(), source);
}

function unreadable(digest: string, why: string): SafeworldError {
  const remedy = "Run the work again for a new plan.";
  return new SafeworldError(
    "LEDGER_ERROR",
    `The ledger cannot give the bytes of a file (${digest}): ${why}. ${remedy}`,
  );
}
