import { hooks, host, load, proxied } from "../kernel.ts";
import { loaded, outputs } from "./process/stdio.ts";
import { checkFunction, checkInteger } from "./shared/checks.ts";
import { growsOnDemand } from "./shared/lazy.ts";

/** The part of `process` that most scripts use. node/process/rest.ts adds the remainder when a script asks for it. */

const rest = (): Units["node/process/rest"] => load("node/process/rest");

const { argv, env } = host("run", "setting");
let loop: Units["kernel/loop"] | undefined;
let exitCode: number | undefined;
let isEmitter = false;

function hrtime(since: [number, number] = [0, 0]): [number, number] {
  const ms = host("run", "now") - since[0] * 1000 - since[1] / 1e6;
  return [Math.floor(ms / 1000), Math.round((ms % 1000) * 1e6)];
}
hrtime.bigint = (): bigint => BigInt(host("run", "now")) * 1_000_000n;

const process = {
  argv,
  env: new Proxy(env, {
    // An assignment comes here too.
    defineProperty(variables, name, { value }): boolean {
      if (name === "TZ") rest().checkTimeZone(`${value}`);
      // As in Node, whatever is assigned becomes a string.
      return Reflect.set(variables, name, `${value}`);
    },
    deleteProperty(variables, name): boolean {
      if (name === "TZ" && name in variables) rest().checkTimeZone("UTC");
      return Reflect.deleteProperty(variables, name);
    },
  }),
  platform: "linux",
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
    host("run", "exit", leave(0));
  },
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
  // A crash overrules the code that the script had set, though a listener may still change it.
  if (fallback === 1) exitCode = 1;
  if (isEmitter && !process._exiting) {
    process._exiting = true;
    (process as unknown as NodeJS.Process).emit("exit", exitCode ?? fallback);
  }
  return (exitCode ?? fallback) & 255;
}
hooks.exit = leave;
loaded.process = process;
// In Node it is no proxy.
proxied.delete(process.env);

export default growsOnDemand(process, () => {
  isEmitter = true;
  rest().complete(process as unknown as NodeJS.Process);
});
