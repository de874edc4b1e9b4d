import { errors } from "../shared/checks.ts";
import { refusing } from "../shared/refusing.ts";
import type { Fn } from "../shared/types.ts";
import { expectType, flagsOf, invalidState, invalidType, type Options, pathOf } from "./checks.ts";
import { Connection } from "./connection.ts";
import { bytesAt, c, copyIn, lending, OUT, out, textOrNull } from "./engine.ts";
import { defineAggregate, defineFunction, setAuthorizer } from "./functions.ts";
import { OPEN } from "./open-files.ts";
import { PREPARING, STATEMENT_DEFAULTS, type StatementSettings, StatementSync } from "./statement.ts";

const DEFAULTS = {
  open: true,
  readOnly: false,
  enableForeignKeyConstraints: true,
  enableDoubleQuotedStringLiterals: false,
  defensive: true,
};
const CONFIG = { foreignKeys: 1002, defensive: 1010, quotedInQueries: 1013, quotedInSchema: 1014 };
/** SQLite frees the bytes, and may grow them. */
const OWNS_IMAGE = 3;

export const WRITABLE = OPEN.readWrite | OPEN.create;
export const NO_SESSIONS = "Record the changes with triggers.";

export let connectionOf: (database: DatabaseSync) => Connection;

export class DatabaseSync {
  readonly #path: string;
  readonly #flags: typeof DEFAULTS;
  readonly #settings: StatementSettings;
  #connection: Connection | undefined;

  static {
    connectionOf = (database) => database.#open;
    const instead = "Define functions with function() and aggregate().";
    Object.assign(DatabaseSync.prototype, {
      createSession: refusing("DatabaseSync.createSession", NO_SESSIONS),
      applyChangeset: refusing("DatabaseSync.applyChangeset", NO_SESSIONS),
      loadExtension: refusing("DatabaseSync.loadExtension", instead),
      enableLoadExtension: refusing("DatabaseSync.enableLoadExtension", instead),
    });
  }

  constructor(path: unknown, options?: Options) {
    this.#path = pathOf(path);
    this.#flags = flagsOf(options, DEFAULTS);
    this.#settings = flagsOf(options, STATEMENT_DEFAULTS);
    if (this.#flags.open) this.open();
  }

  get #open(): Connection {
    if (!this.#connection?.isOpen) throw invalidState("database is not open");
    return this.#connection;
  }

  get isOpen(): boolean {
    return this.#connection?.isOpen === true;
  }

  get isTransaction(): boolean {
    return c.get_autocommit(this.#open.handle) === 0;
  }

  open(): void {
    if (this.isOpen) throw invalidState("database is already open");
    const { readOnly, enableForeignKeyConstraints, enableDoubleQuotedStringLiterals: quoted, defensive } = this.#flags;
    this.#connection = new Connection(this.#path, OPEN.uri | (readOnly ? OPEN.readOnly : WRITABLE));
    this.#configure("foreignKeys", enableForeignKeyConstraints);
    this.#configure("defensive", defensive);
    this.#configure("quotedInQueries", quoted);
    this.#configure("quotedInSchema", quoted);
  }

  close(): void {
    this.#open.checkIdle();
    this.#open.close();
  }

  [Symbol.dispose](): void {
    this.#connection?.close();
  }

  exec(sql: string): void {
    const connection = this.#open;
    expectType(sql, "string", "sql");
    connection.exec(sql);
  }

  prepare(sql: string, options?: Options): StatementSync {
    const connection = this.#open;
    expectType(sql, "string", "sql");
    return new StatementSync(PREPARING, connection, sql, flagsOf(options, this.#settings));
  }

  /** The connection keeps compiled statements anyway, so the store holds only their objects. */
  createTagStore(capacity = 1000): object {
    const statements = new Map<string, StatementSync>();
    const tag =
      (method: "run" | "get" | "all" | "iterate") =>
      (strings: TemplateStringsArray, ...values: unknown[]): unknown => {
        if (!Array.isArray(strings))
          throw invalidType("First argument must be an array of strings (template literal).");
        const sql = strings.join("?");
        const statement = statements.get(sql) ?? this.prepare(sql);
        statements.delete(sql);
        statements.set(sql, statement);
        if (statements.size > capacity) statements.delete(statements.keys().next().value as string);
        // With no names before them, an object among the values is refused.
        return statement[method]({}, ...values);
      };
    const tags = { run: tag("run"), get: tag("get"), all: tag("all"), iterate: tag("iterate") };
    const store = { ...tags, db: this, capacity, clear: () => statements.clear() };
    return Object.defineProperty(store, "size", { get: () => statements.size });
  }

  function(name: string, ...rest: [Fn] | [Options, Fn]): void {
    defineFunction(this.#open, name, rest.length > 1 ? rest[0] : undefined, rest.at(-1) as Fn);
  }

  aggregate(name: string, options: Options): void {
    defineAggregate(this.#open, name, options);
  }

  setAuthorizer(decide: Fn | null): void {
    setAuthorizer(this.#open, decide);
  }

  enableDefensive(active: boolean): void {
    expectType(active, "boolean", "active");
    this.#configure("defensive", active);
  }

  location(name = "main"): string | null {
    expectType(name, "string", "dbName");
    return textOrNull(lending(name, (at) => c.db_filename(this.#open.handle, at))) || null;
  }

  serialize(name = "main"): Uint8Array {
    expectType(name, "string", "dbName");
    const image = lending(name, (at) => c.serialize(this.#open.handle, at, OUT, 0));
    if (image === 0 && out() !== 0) throw this.#open.error();
    const bytes = bytesAt(image, out());
    c.free(image);
    return bytes;
  }

  deserialize(bytes: Uint8Array, { dbName = "main" }: { dbName?: string } = {}): void {
    const connection = this.#open;
    if (!(bytes instanceof Uint8Array)) throw invalidType('The "buffer" argument must be a Uint8Array.');
    if (bytes.length === 0)
      throw errors().coded(TypeError, "ERR_INVALID_ARG_VALUE", 'The "buffer" argument must not be empty.');
    const size = BigInt(bytes.length);
    const [image] = copyIn(bytes);
    lending(dbName, (at) => connection.call(() => c.deserialize(connection.handle, at, image, size, size, OWNS_IMAGE)));
  }

  #configure(setting: keyof typeof CONFIG, isOn: boolean): void {
    c._wasm_db_config_ip(this.#open.handle, CONFIG[setting], Number(isOn), 0);
  }
}
