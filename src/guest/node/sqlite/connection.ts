import "node:process";
import { hooks } from "../../kernel.ts";
import { invalidState } from "./checks.ts";
import { c, lending, OUT, out, textAt } from "./engine.ts";
import { failure } from "./vfs.ts";

/** The idle statements of a connection, by the length of their text. */
const MAX_IDLE_SIZE = 2 ** 19;
const STATEMENT_SIZE = 2048;

const open = new Set<Connection>();

// As in Node, what is left open is closed at the end, which empties its log into the database.
const { exit } = hooks;
hooks.exit = (fallback) => {
  const status = exit?.(fallback) ?? fallback;
  for (const connection of open) connection.close();
  return status;
};

/**
 * An open database. Nothing tells a guest when a statement's object is collected, so none owns its compiled form. It
 * borrows that for each use, and the latest are kept.
 */
export class Connection {
  readonly handle: number;
  /** What one of the script's functions threw, which SQLite knows only as a failure. */
  thrown: { error: unknown } | undefined;
  readonly #idle = new Map<string, number>();
  #idleSize = 0;
  readonly #lent = new Set<number>();
  /** How many calls into SQLite are under way, which a script's function could otherwise pull it from under. */
  #depth = 0;

  constructor(path: string, flags: number) {
    failure.cause = undefined;
    const code = lending(path, (at) => c.open_v2(at, OUT, flags, 0));
    this.handle = out();
    open.add(this);
    if (code === 0) return;
    const error = this.error();
    this.close();
    throw error;
  }

  get isOpen(): boolean {
    return open.has(this);
  }

  /** Makes a call that may run SQL, and gives its code if that is no failure. */
  call(act: () => number): number {
    failure.cause = undefined;
    this.#depth++;
    try {
      const code = act();
      if (code > 0 && code < 100) throw this.error();
      return code;
    } finally {
      this.#depth--;
    }
  }

  error(): unknown {
    const { thrown } = this;
    this.thrown = undefined;
    if (thrown) return thrown.error;
    const errcode = c.extended_errcode(this.handle);
    const error = new Error(textAt(c.errmsg(this.handle)), failure.cause ? failure : undefined);
    return Object.assign(error, { code: "ERR_SQLITE_ERROR", errcode, errstr: textAt(c.errstr(errcode)) });
  }

  exec(sql: string): void {
    lending(sql, (at) => this.call(() => c.exec(this.handle, at, 0, 0, 0)));
  }

  /** 0 if the text holds no statement. */
  compile(sql: string): number {
    lending(sql, (at) => this.call(() => c.prepare_v2(this.handle, at, -1, OUT, 0)));
    const statement = out();
    this.#lent.add(statement);
    return statement;
  }

  borrow(sql: string): number {
    const statement = this.#take(sql) || this.compile(sql);
    this.#lent.add(statement);
    return statement;
  }

  giveBack(sql: string, statement: number): void {
    if (!this.#lent.delete(statement)) return;
    c.reset(statement);
    c.clear_bindings(statement);
    c.finalize(this.#take(sql));
    while (this.#idleSize > MAX_IDLE_SIZE) c.finalize(this.#take(this.#idle.keys().next().value as string));
    this.#idle.set(sql, statement);
    this.#idleSize += sql.length + STATEMENT_SIZE;
  }

  checkIdle(): void {
    if (this.#depth > 0) throw invalidState("database cannot be closed while in a callback");
  }

  close(): void {
    if (this.#depth > 0 || !open.delete(this)) return;
    for (const statement of [...this.#idle.values(), ...this.#lent]) c.finalize(statement);
    this.#idle.clear();
    this.#lent.clear();
    c.close_v2(this.handle);
  }

  /** 0 if none is idle. */
  #take(sql: string): number {
    const statement = this.#idle.get(sql) ?? 0;
    if (this.#idle.delete(sql)) this.#idleSize -= sql.length + STATEMENT_SIZE;
    return statement;
  }
}
