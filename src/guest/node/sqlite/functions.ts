import type { Fn } from "../shared/types.ts";
import { expectType, flagsOf, invalidType, type Options } from "./checks.ts";
import type { Connection } from "./connection.ts";
import { c, callback, heap, lending, textOrNull } from "./engine.ts";
import { readValue, writeValue } from "./values.ts";

/** The script's functions that SQLite calls. */

const UTF8 = 1;
const DETERMINISTIC = 0x800;
const DIRECT_ONLY = 0x80000;
const DENY = 1;
const DEFAULTS = { useBigIntArguments: false, varargs: false, deterministic: false, directOnly: false };

function fail(context: number, message: string): void {
  lending(message, (at, length) => c.result_error(context, at, length));
}

function give(context: number, value: unknown): void {
  if (writeValue("result", [context], value ?? null) !== false) return;
  const isPromise = value instanceof Promise;
  fail(
    context,
    isPromise
      ? "Asynchronous user-defined functions are not supported"
      : "Returned JavaScript value cannot be converted to a SQLite value",
  );
}

/** An exception must not unwind SQLite, so it waits in the connection. */
function guarded(
  connection: Connection,
  signature: string,
  body: (context: number, ...rest: number[]) => void,
): number {
  return callback(signature, (context: number, ...rest: number[]) => {
    try {
      body(context, ...rest);
    } catch (error) {
      connection.thrown ??= { error };
      fail(context, "");
    }
  });
}

function taking(connection: Connection, bigInts: boolean, body: (context: number, args: unknown[]) => void): number {
  return guarded(connection, "iii:", (context, length = 0, list = 0) => {
    const argument = (_: unknown, index: number) => readValue("value", [heap().readInt32LE(list + 4 * index)], bigInts);
    body(context, Array.from({ length }, argument));
  });
}

function bitsOf({ deterministic, directOnly }: typeof DEFAULTS): number {
  return UTF8 | (deterministic ? DETERMINISTIC : 0) | (directOnly ? DIRECT_ONLY : 0);
}

export function defineFunction(connection: Connection, name: string, options: unknown, body: Fn): void {
  expectType(name, "string", "name");
  const flags = flagsOf(options, DEFAULTS);
  expectType(body, "function", "function");
  const call = taking(connection, flags.useBigIntArguments, (context, args) => give(context, body(...args)));
  const count = flags.varargs ? -1 : body.length;
  lending(name, (at) =>
    connection.call(() => c.create_function_v2(connection.handle, at, count, bitsOf(flags), 0, call, 0, 0, 0)),
  );
}

export function defineAggregate(connection: Connection, name: string, options: Options): void {
  expectType(name, "string", "name");
  const flags = flagsOf(options, DEFAULTS);
  const { start, step, inverse, result } = options as {
    start: unknown;
    step: Fn;
    inverse?: Fn;
    result?: Fn;
  };
  if (start === undefined) throw invalidType('The "options.start" argument must be a function or a primitive value.');
  expectType(step, "function", "options.step");
  if (inverse !== undefined) expectType(inverse, "function", "options.inverse");

  /** By the address that SQLite gives each group. */
  const totals = new Map<number, unknown>();
  const groupOf = (context: number): number => {
    const group = c.aggregate_context(context, 1);
    if (!totals.has(group)) totals.set(group, typeof start === "function" ? start() : start);
    return group;
  };
  const folding = (fold: Fn): number =>
    taking(connection, flags.useBigIntArguments, (context, args) => {
      const group = groupOf(context);
      totals.set(group, fold(totals.get(group), ...args));
    });
  const giving = (isLast: boolean): number =>
    guarded(connection, "i:", (context) => {
      const group = groupOf(context);
      const total = totals.get(group);
      if (isLast) totals.delete(group);
      give(context, result ? result(total) : total);
    });
  const calls = [folding(step), giving(true), ...(inverse ? [giving(false), folding(inverse)] : [0, 0])];
  const count = flags.varargs ? -1 : Math.max(step.length - 1, (inverse?.length ?? 0) - 1, 0);
  lending(name, (at) =>
    connection.call(() => c.create_window_function(connection.handle, at, count, bitsOf(flags), 0, ...calls, 0)),
  );
}

export function setAuthorizer(connection: Connection, decide: Fn | null): void {
  if (decide !== null && typeof decide !== "function")
    throw invalidType('The "callback" argument must be a function or null.');
  const ask = (_: number, action: number, ...texts: number[]): unknown => {
    try {
      const verdict = decide?.(action, ...texts.map(textOrNull));
      if (!Number.isInteger(verdict))
        throw new TypeError("Authorizer callback must return an integer authorization code");
      return verdict;
    } catch (error) {
      connection.thrown ??= { error };
      return DENY;
    }
  };
  c.set_authorizer(connection.handle, decide ? callback("iiiiii:i", ask) : 0, 0);
}
