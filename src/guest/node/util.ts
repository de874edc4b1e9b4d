import { host, load } from "../kernel.ts";
import { checkFunction, checkInteger, checkObject, checkOneOf, checkString } from "./shared/checks.ts";
import { withLazy } from "./shared/lazy.ts";
import { refusing } from "./shared/refusing.ts";
import { getCallSites } from "./util/call-sites.ts";
import { callbackify, deprecate, promisify } from "./util/callbacks.ts";
import { debuglog, styleText } from "./util/terminal.ts";

type Class = { prototype: object };

const inspector = (): Units["node/inspect/inspect"] => load("node/inspect/inspect");
const text = (): Units["web/text"] => load("web/text");
const getSystemErrorMap = (): Map<number, [string, string]> => host("codec", "table", "systemErrors") as never;

function systemError(errno: number, part: 0 | 1): string {
  checkInteger(errno, "err", Number.MIN_SAFE_INTEGER, -1);
  return getSystemErrorMap().get(errno)?.[part] ?? `Unknown system error ${errno}`;
}

function errnoException(errno: number, syscall: string, detail?: string): Error {
  const code = systemError(errno, 0);
  return Object.assign(new Error([syscall, code, detail].filter(Boolean).join(" ")), { errno, code, syscall });
}

function convertProcessSignalToExitCode(signal: string): number {
  const { signals } = load<typeof import("node:os")>("node/os").constants;
  checkOneOf(signal, "signalCode", Object.keys(signals));
  return 128 + signals[signal as NodeJS.Signals];
}

function parseArgs(config: { args?: string[] } = {}): object {
  const process = load<NodeJS.Process>("node/process");
  // Under `node -e`, no script's path comes before the arguments.
  const args = config.args ?? process.argv.slice(Object.hasOwn(process, "_eval") ? 1 : 2);
  const parsed = host("codec", "parseArgs", JSON.stringify({ ...config, args }));
  Object.setPrototypeOf(parsed.values, null);
  return parsed;
}

function inherits(Child: Class, Parent: Class): void {
  checkFunction(Child, "ctor");
  if (Parent === undefined || Parent === null) checkFunction(Parent, "superCtor");
  if (Parent.prototype === undefined) checkObject(Parent.prototype, "superCtor.prototype");
  Object.defineProperty(Child, "super_", { value: Parent, writable: true, configurable: true });
  Object.setPrototypeOf(Child.prototype, Parent.prototype);
}

export default withLazy(
  {
    promisify,
    callbackify,
    deprecate,
    inherits,
    styleText,
    debuglog,
    debug: debuglog,
    parseArgs,
    parseEnv(content: unknown): object {
      checkString(content, "content");
      return Object.fromEntries(host("codec", "parseEnv", content));
    },
    format: (...args: unknown[]): string => inspector().format(...args),
    formatWithOptions: (options: object, ...args: unknown[]): string => inspector().formatWithOptions(options, ...args),
    stripVTControlCharacters: (styled: string): string => load("node/util/width").stripVTControlCharacters(styled),
    isDeepStrictEqual: (a: unknown, b: unknown, skipPrototype?: boolean): boolean =>
      load("node/util/deep-equal").isDeepEqual(a, b, skipPrototype ? "shape" : "strict"),
    isArray: Array.isArray,
    _extend: Object.assign,
    toUSVString: (value: unknown): string => `${value}`.toWellFormed(),
    getSystemErrorMap,
    convertProcessSignalToExitCode,
    _errnoException: errnoException,
    /** No interrupt comes from a keyboard, so there is none to trace. */
    setTraceSigInt: (): void => {},
    getSystemErrorName: (errno: number): string => systemError(errno, 0),
    getSystemErrorMessage: (errno: number): string => systemError(errno, 1),
    aborted: (signal: AbortSignal): Promise<unknown> =>
      signal.aborted ? Promise.resolve() : new Promise((resolve) => signal.addEventListener("abort", resolve)),
    MIMEType: refusing("util.MIMEType", 'Split the text at "/" and ";".'),
    MIMEParams: refusing("util.MIMEParams", 'Split the text at ";" and "=".'),
    diff: refusing("util.diff", "Use a package such as diff, or compare the lines yourself."),
    getCallSites,
    transferableAbortSignal: refusing("util.transferableAbortSignal", "There is one thread, so use the signal itself."),
    transferableAbortController: refusing("util.transferableAbortController", "Use new AbortController()."),
  },
  {
    inspect: () => inspector().inspect,
    types: () => load("node/util.types"),
    TextEncoder: () => text().TextEncoder,
    TextDecoder: () => text().TextDecoder,
  },
);
