import fs from "node:fs";
import path from "node:path";
import type { DatabaseSync, SQLInputValue, StatementSync } from "node:sqlite";
import { messageOf, SafeworldError } from "../protocol/errors.ts";
import { FORMAT, SCHEMA } from "./schema.ts";

/** In place of a ledger's folder or file. */
export const IN_MEMORY = ":memory:";

const BUSY_TIMEOUT_MS = 30_000;
const SQLITE = { busy: 5, ioError: 10, corrupt: 11, full: 13, notADatabase: 26 };

/** Opens a SQLite file, without the warning that some releases of Node print when the module loads. */
function openSqlite(file: string, timeout: number): DatabaseSync {
  const { emitWarning } = process;
  process.emitWarning = (): void => {};
  try {
    return new (process.getBuiltinModule("node:sqlite").DatabaseSync)(file, { timeout });
  } finally {
    process.emitWarning = emitWarning;
  }
}

/** A lock that ends with its process: a transaction on an empty database. Throws what `isBusy` if another has it. */
export function lockFile(file: string): Disposable {
  using held = new DisposableStack();
  held.use(openSqlite(file, 0)).exec("PRAGMA journal_mode = MEMORY; BEGIN IMMEDIATE");
  return held.move();
}

export function isBusy(error: unknown): boolean {
  return codeOf(error) === SQLITE.busy;
}

function codeOf(error: unknown): number {
  return ((error as { errcode?: number }).errcode ?? 0) & 0xff;
}

/** What a person can do about a fault. docs/ledger.md says more. */
function wayOut(error: unknown, folder: string): string {
  const code = codeOf(error);
  if (code === SQLITE.corrupt || code === SQLITE.notADatabase) {
    return ` It is damaged. Move the folder ${folder} away to start a new ledger, without the waiting plans and the undos.`;
  }
  const isFull = code === SQLITE.full || ["ENOSPC", "EDQUOT"].includes((error as NodeJS.ErrnoException).code ?? "");
  if (!isFull && code !== SQLITE.ioError) return "";
  return ` ${isFull ? "Its disk is full. Free" : "If its disk is full, free"} a few megabytes there, and then more with \`safeworld discard --all\` and \`safeworld prune --older-than 0\`.`;
}

/** The ledger's file. Statements are prepared on first use, and every fault is a `LEDGER_ERROR`. */
export class Database {
  readonly #file: string;
  readonly #statements = new Map<string, StatementSync>();
  #connection: DatabaseSync | undefined;
  #inode: bigint | undefined;
  #isOpen = true;

  /** One `IN_MEMORY` is made on first use, so that an idle runtime has none. */
  constructor(file: string) {
    this.#file = file;
    if (file === IN_MEMORY) return;
    try {
      // The ledger holds copies of files, and SQLite gives its side files the mode of this one. Closing any descriptor
      // of a file drops the process's locks on it, so one that exists is left alone.
      if (!fs.existsSync(file)) fs.writeFileSync(file, "", { flag: "a", mode: 0o600 });
      this.#inode = fs.statSync(file, { bigint: true }).ino;
      this.#connection = openSqlite(file, BUSY_TIMEOUT_MS);
      this.#setUp();
    } catch (error) {
      this.close();
      throw this.#fault(error);
    }
  }

  get isOpen(): boolean {
    return this.#isOpen;
  }

  /** One `IN_MEMORY` that nothing has used. */
  get isUnused(): boolean {
    return this.#isOpen && !this.#connection;
  }

  get inTransaction(): boolean {
    return this.#connection?.isTransaction ?? false;
  }

  get #sqlite(): DatabaseSync {
    if (!this.#isOpen) throw this.#fault("the runtime is closed");
    if (!this.#connection) {
      this.#connection = openSqlite(IN_MEMORY, 0);
      // Each table takes a page, so small pages keep an empty ledger small.
      this.#connection.exec(`PRAGMA page_size = 1024; PRAGMA temp_store = MEMORY; BEGIN; ${SCHEMA} COMMIT`);
    }
    return this.#connection;
  }

  get<Row>(sql: string, ...values: SQLInputValue[]): Row | undefined {
    return this.#use(sql, (statement) => statement.get(...values) as Row | undefined);
  }

  all<Row>(sql: string, ...values: SQLInputValue[]): Row[] {
    return this.#use(sql, (statement) => statement.all(...values) as Row[]);
  }

  run(sql: string, ...values: SQLInputValue[]): { changes: number; lastInsertRowid: number } {
    return this.#use(sql, (statement) => statement.run(...values) as { changes: number; lastInsertRowid: number });
  }

  /** All or nothing, and safe from a killed process. Inside another transaction it is part of that one. */
  transaction<T>(work: () => T): T {
    if (this.inTransaction) return work();
    this.run("BEGIN IMMEDIATE");
    try {
      const result = work();
      this.run("COMMIT");
      return result;
    } finally {
      if (this.inTransaction) this.run("ROLLBACK");
    }
  }

  /** A transaction that also survives a power cut, as does everything written before it. */
  durably<T>(work: () => T): T {
    this.exec("PRAGMA synchronous = FULL");
    try {
      return this.transaction(work);
    } finally {
      this.exec("PRAGMA synchronous = NORMAL");
    }
  }

  exec(sql: string): void {
    try {
      this.#sqlite.exec(sql);
    } catch (error) {
      throw this.#fault(error);
    }
  }

  /** SQLite goes on writing to a file that has been deleted, and all of that is lost. */
  requirePresent(): void {
    if (this.#file === IN_MEMORY) return;
    if (fs.statSync(this.#file, { bigint: true, throwIfNoEntry: false })?.ino === this.#inode) return;
    throw this.#fault(
      "it was deleted or moved while in use, so nothing could be undone. Start safeworld again, and run the work again",
    );
  }

  /** Gives free pages back to the disk. That takes room for a copy, and without it they are used again instead. */
  shrink(): void {
    try {
      this.#sqlite.exec("VACUUM");
    } catch (error) {
      if (![SQLITE.full, SQLITE.ioError].includes(codeOf(error))) throw this.#fault(error);
    }
    this.exec("PRAGMA wal_checkpoint(TRUNCATE)");
  }

  close(): void {
    this.#connection?.close();
    this.#connection = undefined;
    this.#isOpen = false;
  }

  #setUp(): void {
    // On macOS a plain fsync leaves the bytes in the drive's cache. Node's own asks for more already.
    this.exec("PRAGMA fullfsync = ON; PRAGMA synchronous = NORMAL; PRAGMA journal_size_limit = 67108864");
    if (this.#format() > 0) return;
    // Larger pages store large files faster, and past this size they slow every small plan.
    this.exec("PRAGMA page_size = 8192");
    this.#useWriteAheadLog();
    this.transaction(() => {
      if (this.#format() === 0) this.exec(`${SCHEMA} PRAGMA user_version = ${FORMAT}`);
    });
  }

  #format(): number {
    const format = this.get<{ user_version: number }>("PRAGMA user_version")?.user_version ?? 0;
    if (format <= FORMAT) return format;
    throw this.#fault(`it has format ${format}, and this release reads up to ${FORMAT}. Upgrade safeworld`);
  }

  /** SQLite does not wait its turn for this one statement, and several processes may be making the ledger at once. */
  #useWriteAheadLog(): void {
    for (const deadline = Date.now() + BUSY_TIMEOUT_MS; ; ) {
      try {
        this.#sqlite.exec("PRAGMA journal_mode = WAL");
        return;
      } catch (error) {
        if (!isBusy(error) || Date.now() > deadline) throw error;
        Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 5);
      }
    }
  }

  #use<T>(sql: string, work: (statement: StatementSync) => T): T {
    try {
      let statement = this.#statements.get(sql);
      if (!statement) {
        statement = this.#sqlite.prepare(sql);
        this.#statements.set(sql, statement);
      }
      return work(statement);
    } catch (error) {
      throw this.#fault(this.isOpen ? error : "the runtime is closed");
    }
  }

  #fault(error: unknown): SafeworldError {
    if (error instanceof SafeworldError) return error;
    return new SafeworldError(
      "LEDGER_ERROR",
      `Cannot use the ledger ${this.#file}: ${messageOf(error)}.${wayOut(error, path.dirname(this.#file))}`,
    );
  }
}
