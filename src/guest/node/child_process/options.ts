import process from "node:process";
import { load } from "../../kernel.ts";
import { checkFunction, checkInteger, checkNumber, checkObject, checkString, errors } from "../shared/checks.ts";

/** What scripts pass to `node:child_process`, checked as Node checks it. */

export type SpawnOptions = Record<string, unknown>;

/** A program to start. `args` begins with the name that it is called by. */
export interface Launch {
  file: string;
  args: string[];
  env: Record<string, string>;
  cwd?: string;
  options: SpawnOptions;
}

const DEFAULT_MAX_BUFFER = 1024 * 1024;

const isUnset = (value: unknown): value is undefined | null => value === undefined || value === null;

function withoutNul<Value>(value: Value, name: string): Value {
  if (typeof value !== "string" || !value.includes("\0")) return value;
  throw errors().wrongValue(name, value, "must be a string without null bytes");
}

export function pathArgument(value: unknown, name: string): string {
  return typeof value === "string" ? withoutNul(value, name) : load("fs/common").pathOf(value, name);
}

export function maxBufferOf({ maxBuffer }: SpawnOptions): number {
  if (isUnset(maxBuffer)) return DEFAULT_MAX_BUFFER;
  checkNumber(maxBuffer, "options.maxBuffer");
  if (!(maxBuffer >= 0)) throw errors().outOfRange("options.maxBuffer", "a positive number", maxBuffer);
  return maxBuffer;
}

function checkTimeout({ timeout, killSignal }: SpawnOptions): void {
  if (!isUnset(timeout)) checkInteger(timeout, "timeout");
  if (isUnset(killSignal)) return;
  if (typeof killSignal === "string" || typeof killSignal === "number")
    load("node/process/signals").signalOf(killSignal);
  else throw errors().wrongType("options.killSignal", "one of type string or number", killSignal);
}

function checkTypes(options: SpawnOptions): void {
  const expect = (name: string, isValid: (value: unknown) => boolean, expected: string): void => {
    const value = options[name];
    if (!isUnset(value) && !isValid(value)) throw errors().wrongType(`options.${name}`, expected, value);
    withoutNul(value, `options.${name}`);
  };
  for (const name of ["detached", "windowsHide", "windowsVerbatimArguments"]) {
    expect(name, (value) => typeof value === "boolean", "of type boolean");
  }
  for (const name of ["uid", "gid"])
    expect(name, (value) => typeof value === "number" && value === (value | 0), "int32");
  expect("shell", (value) => typeof value === "boolean" || typeof value === "string", "one of type boolean or string");
  expect("argv0", (value) => typeof value === "string", "of type string");
}

function environmentOf(given: Record<string, unknown>): Record<string, string> {
  const env: Record<string, string> = {};
  // As in Node, inherited properties count.
  for (const name in given) {
    const value = given[name];
    const label = `options.env['${name}']`;
    if (value !== undefined) env[withoutNul(name, label)] = `${withoutNul(value, label)}`;
  }
  return env;
}

export function launchOf(file: unknown, second?: unknown, third?: unknown): Launch {
  checkString(file, "file");
  if (withoutNul(file, "file") === "") throw errors().wrongValue("file", file, "cannot be empty");
  if (!isUnset(second) && typeof second !== "object") throw errors().wrongType("args", "of type object", second);
  const [given, settings = {}] = Array.isArray(second) || isUnset(second) ? [second ?? [], third] : [[], second];
  const args = Array.from(given as unknown[], (arg, index) => `${withoutNul(arg, `args[${index}]`)}`);
  checkObject(settings, "options");
  const options: SpawnOptions = { __proto__: null, ...(settings as object) };
  const cwd = isUnset(options.cwd) ? undefined : pathArgument(options.cwd, "options.cwd");
  checkTypes(options);
  checkTimeout(options);
  const { shell, argv0 } = options as { shell?: string | boolean; argv0?: string };
  if (shell && args.length > 0) {
    load("node/shared/warnings").warn(
      "Passing args to a child process with shell option true can lead to security vulnerabilities, as the arguments are not escaped, only concatenated.",
      "DEP0190",
    );
  }
  const program = typeof shell === "string" && shell ? shell : shell ? "/bin/sh" : file;
  return {
    file: program,
    args: [argv0 ?? program, ...(shell ? ["-c", [file, ...args].join(" ")] : args)],
    env: environmentOf((options.env || process.env) as Record<string, unknown>),
    cwd,
    options,
  };
}

type Callback = (error: Error | null, stdout: unknown, stderr: unknown) => void;

/** Any of the arguments after the file may be left out. */
export function execFileArguments(rest: unknown[]): [args: unknown[], options: SpawnOptions, callback?: Callback] {
  const args = Array.isArray(rest[0]) || isUnset(rest[0]) ? ((rest.shift() ?? []) as unknown[]) : [];
  const options = typeof rest[0] === "function" ? {} : (rest.shift() ?? {});
  checkObject(options, "options");
  const [callback] = rest;
  if (!isUnset(callback)) checkFunction(callback, "callback");
  return [args, options as SpawnOptions, (callback ?? undefined) as Callback | undefined];
}

export function inShell(command: unknown, options: unknown): SpawnOptions {
  checkString(command, "command");
  withoutNul(command, "command");
  const { shell } = (options ?? {}) as SpawnOptions;
  return { ...(options as object), shell: typeof shell === "string" ? shell : true };
}
