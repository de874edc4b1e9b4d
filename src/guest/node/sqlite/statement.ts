import { errors } from "../shared/checks.ts";
import { expectType, invalidState, invalidType } from "./checks.ts";
import type { Connection } from "./connection.ts";
import { c, textAt, textOrNull } from "./engine.ts";
import { readValue, writeValue } from "./values.ts";

const ROW = 100;

export const STATEMENT_DEFAULTS = {
  readBigInts: false,
  returnArrays: false,
  allowBareNamedParameters: true,
  allowUnknownNamedParameters: false,
};
export type StatementSettings = typeof STATEMENT_DEFAULTS;

/** Only a database can make a statement. */
export const PREPARING = Symbol("preparing");

export class StatementSync {
  readonly #connection: Connection;
  readonly #settings: StatementSettings;
  readonly #sql: string;
  #latestArgs: unknown[] = [];
  /** Ends the iteration that is under way. */
  #stop: (() => void) | undefined;

  constructor(key: symbol, connection: Connection, sql: string, settings: StatementSettings) {
    if (key !== PREPARING) throw errors().illegalConstructor();
    const statement = connection.compile(sql);
    this.#connection = connection;
    this.#settings = settings;
    this.#sql = textOrNull(c.sql(statement)) ?? "";
    connection.giveBack(this.#sql, statement);
  }

  get sourceSQL(): string {
    return this.#using([], () => this.#sql);
  }

  get expandedSQL(): string {
    return this.#using(this.#latestArgs, (statement) => {
      const at = c.expanded_sql(statement);
      const text = textAt(at);
      c.free(at);
      return text;
    });
  }

  run(...args: unknown[]): object {
    return this.#executing(args, (statement) => {
      while (this.#step(statement));
      const { handle } = this.#connection;
      const shown = this.#settings.readBigInts ? BigInt : Number;
      return { changes: shown(c.changes64(handle)), lastInsertRowid: shown(c.last_insert_rowid(handle)) };
    });
  }

  get(...args: unknown[]): unknown {
    return this.#executing(args, (statement) => {
      const row = this.#rows(statement).next().value;
      // A statement that writes commits here, and may fail to.
      this.#connection.call(() => c.reset(statement));
      return row;
    });
  }

  all(...args: unknown[]): unknown[] {
    return this.#executing(args, (statement) => [...this.#rows(statement)]);
  }

  iterate(...args: unknown[]): Iterator<unknown> {
    this.#begin(args);
    const statement = this.#borrow(args);
    const rows = this.#rows(statement);
    let state: "open" | "done" | "reset" = "open";
    const end = (as: typeof state): IteratorResult<unknown> => {
      if (state === "open") this.#connection.giveBack(this.#sql, statement);
      if (state !== "done") state = as;
      return { __proto__: null, done: true, value: null } as IteratorResult<unknown>;
    };
    this.#stop = () => end("reset");
    const next = (): IteratorResult<unknown> => {
      this.#checkOpen();
      if (state === "reset") throw invalidState("iterator was invalidated");
      const { done, value } = state === "open" ? rows.next() : { done: true, value: null };
      return done ? end("done") : ({ __proto__: null, done, value } as IteratorResult<unknown>);
    };
    return Object.assign(Object.create(Iterator.prototype), { next, return: () => end("done") });
  }

  columns(): object[] {
    return this.#using([], (statement) =>
      Array.from({ length: c.column_count(statement) }, (_, index) => ({
        __proto__: null,
        column: textOrNull(c.column_origin_name(statement, index)),
        database: textOrNull(c.column_database_name(statement, index)),
        name: textOrNull(c.column_name(statement, index)),
        table: textOrNull(c.column_table_name(statement, index)),
        type: textOrNull(c.column_decltype(statement, index)),
      })),
    );
  }

  setReadBigInts(enabled: boolean): void {
    this.#set("readBigInts", enabled);
  }

  setReturnArrays(enabled: boolean): void {
    this.#set("returnArrays", enabled);
  }

  setAllowBareNamedParameters(enabled: boolean): void {
    this.#set("allowBareNamedParameters", enabled);
  }

  setAllowUnknownNamedParameters(enabled: boolean): void {
    this.#set("allowUnknownNamedParameters", enabled);
  }

  #set(name: keyof StatementSettings, enabled: boolean): void {
    this.#checkOpen();
    expectType(enabled, "boolean", name);
    this.#settings[name] = enabled;
  }

  #checkOpen(): void {
    if (!this.#connection.isOpen || this.#sql === "") throw invalidState("statement has been finalized");
  }

  #begin(args: unknown[]): void {
    this.#stop?.();
    this.#stop = undefined;
    this.#latestArgs = args;
  }

  #executing<Result>(args: unknown[], use: (statement: number) => Result): Result {
    this.#begin(args);
    return this.#using(args, use);
  }

  #using<Result>(args: unknown[], use: (statement: number) => Result): Result {
    const statement = this.#borrow(args);
    try {
      return use(statement);
    } finally {
      this.#connection.giveBack(this.#sql, statement);
    }
  }

  #borrow(args: unknown[]): number {
    this.#checkOpen();
    const statement = this.#connection.borrow(this.#sql);
    try {
      for (const [index, value] of parametersOf(statement, args, this.#settings)) {
        const code = writeValue("bind", [statement, index], value);
        if (code === false) throw invalidType(`Provided value cannot be bound to SQLite parameter ${index}.`);
        if (code !== 0) throw this.#connection.error();
      }
      return statement;
    } catch (error) {
      this.#connection.giveBack(this.#sql, statement);
      throw error;
    }
  }

  #step(statement: number): boolean {
    return this.#connection.call(() => c.step(statement)) === ROW;
  }

  *#rows(statement: number): Generator<unknown, undefined> {
    const { readBigInts, returnArrays } = this.#settings;
    let names: string[] | undefined;
    while (this.#step(statement)) {
      // The first step compiles it again if the schema has changed.
      names ??= Array.from({ length: c.column_count(statement) }, (_, index) =>
        textAt(c.column_name(statement, index)),
      );
      const row = returnArrays ? [] : Object.create(null);
      for (const [index, name] of names.entries()) {
        row[returnArrays ? index : name] = readValue("column", [statement, index], readBigInts);
      }
      yield row;
    }
  }
}

/** Each value with its parameter's number. An object that comes first holds those that have names. */
function parametersOf(statement: number, args: unknown[], settings: StatementSettings): [number, unknown][] {
  if (args.length === 0) return [];
  const names = Array.from({ length: c.bind_parameter_count(statement) }, (_, index) =>
    textOrNull(c.bind_parameter_name(statement, index + 1)),
  );
  const hasNames = typeof args[0] === "object" && args[0] !== null && !ArrayBuffer.isView(args[0]);
  const parameters: [number, unknown][] = [];
  for (const [key, value] of hasNames ? Object.entries(args[0] as object) : []) {
    const bare = settings.allowBareNamedParameters ? names.filter((name) => name?.slice(1) === key) : [];
    if (bare.length > 1) {
      const rivals = `'${bare[0]}' and '${bare[1]}'`;
      throw invalidState(`Cannot create bare named parameter '${key}' because of conflicting names ${rivals}.`);
    }
    const index = names.indexOf(names.includes(key) ? key : (bare[0] ?? key));
    if (index >= 0) parameters.push([index + 1, value]);
    else if (!settings.allowUnknownNamedParameters) throw invalidState(`Unknown named parameter '${key}'`);
  }
  let index = 0;
  for (const value of args.slice(hasNames ? 1 : 0)) {
    while (names[index] && !names[index]?.startsWith("?")) index++;
    parameters.push([++index, value]);
  }
  return parameters;
}
