import { NODE_PATH } from "../../protocol/process-calls.ts";
import { hooks, host, load, proxied } from "../kernel.ts";
import { loaded, outputs } from "./process/stdio.ts";
import { checkFunction, checkInteger, errors } from "./shared/checks.ts";
import { growsOnDemand } from "./shared/lazy.ts";

/** The part of `process` that most scripts use. node/process/rest.ts adds the remainder when a script asks for it. */

const rest = (): Units["node/process/rest"] => load("node/process/rest");

const { argv, env, pid, ppid } = host("run", "setting");
let loop: Units["kernel/loop"] | undefined;
let exitCode: number | undefined;
let isEmitter = false;

function hrtime(since: [number, number] = [0, 0]): [number, number] {
  const ms = host("run", "now") - since[0] * 1000 - since[1] / 1e6;
  return [Math.floor(ms / 1000), Math.round((ms % 1000) * 1e6)];
}
hrtime.bigint = (): bigint => BigInt(host("run", "now")) * 1_000_000n;

/** As in Node, whatever is assigned to a variable becomes a string. */
function assign(variables: Record<string, string>, name: string | symbol, value: unknown): true {
  if (name === "TZ") rest().checkTimeZone(`${value}`);
  if (name !== "") variables[`${name as string}`] = `${value}`;
  return true;
}

const process = {
  argv,
  env: new Proxy(env, {
    set: (variables, name, value) => assign(variables, name, value),
    defineProperty(variables, name, descriptor): boolean {
      const { value, configurable, writable, enumerable } = descriptor;
      if (configurable && writable && enumerable) return assign(variables, name, value);
      const problem =
        "get" in descriptor || "set" in descriptor
          ? "does not accept an accessor(getter/setter) descriptor"
          : "only accepts a configurable, writable, and enumerable data descriptor";
      throw errors().coded(TypeError, "ERR_INVALID_OBJECT_DEFINE_PROPERTY", `'process.env' ${problem}`);
    },
    deleteProperty(variables, name): boolean {
      if (name === "TZ" && name in variables) rest().checkTimeZone("UTC");
      return Reflect.deleteProperty(variables, name);
    },
  }),
  platform: "linux",
  pid,
  ppid,
  execPath: NODE_PATH,
  ...outputs,
  _exiting: false,
  get exitCode(): number | undefined {
    return exitCode;
  },
  set exitCode(code: unknown) {
    const given = typeof code === "string" && code !== "" && !Number.isNaN(+code) ? +code : code;
    exitCode = given === undefined || given === null ? undefined : checkInteger(given, "code", Number.MIN_SAFE_INTEGER);
  },
  exit(...given: [code?: unknown]): void {
    if (given.length > 0) process.exitCode = given[0];
    process.reallyExit(leave(0));
  },
  reallyExit: (code?: number): void => host("run", "exit", code ?? 0),
  cwd: (): string => load("fs/cwd").current.cwd,
  chdir: (path: string): void => rest().chdir(path),
  nextTick(callback: (...args: unknown[]) => void, ...args: unknown[]): void {
    checkFunction(callback, "callback");
    loop ??= load("kernel/loop");
    loop.nextTick(args.length === 0 ? callback : () => callback(...args));
  },
  hrtime,
  uptime: (): number => host("run", "now") / 1000,
  [Symbol.toStringTag]: "process",
};

/** Emits `exit` once, and gives the status as a shell would see it. */
function leave(fallback: number): number {
  // A crash overrules any code that the script had set, and an unsettled `await` overrules 0. A listener may still change it.
  if (fallback === 1 || (fallback !== 0 && !exitCode)) exitCode = fallback;
  if (isEmitter && !process._exiting) {
    process._exiting = true;
    if ((process as unknown as NodeJS.Process).emit("exit", exitCode ?? fallback)) hooks.lastStatus = () => leave(0);
  }
  hooks.beforeEnd?.();
  return (exitCode ?? fallback) & 255;
}
hooks.exit = leave;
Object.defineProperty(process, "exitCode", { configurable: false });
loaded.process = process;
// In Node it is no proxy.
proxied.delete(process.env);

export default growsOnDemand(process, () => {
  isEmitter = true;
  rest().complete(process as unknown as NodeJS.Process);
});
