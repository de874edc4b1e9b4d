import EventEmitter from "node:events";
import { GUEST_OWNER } from "../../../protocol/file-calls.ts";
import { current } from "../../fs/cwd.ts";
import { whenDrained } from "../../kernel/loop.ts";
import { hooks, host, load } from "../../kernel.ts";
import { checkInteger, checkString, errors } from "../shared/checks.ts";
import { withLazy } from "../shared/lazy.ts";
import { refusing } from "../shared/refusing.ts";
import { takeInput } from "./stdio.ts";

interface WarningDetails {
  type?: string;
  code?: string;
  detail?: string;
}

/** Nothing here describes the real machine. */
const FACTS = {
  title: "node",
  arch: "x64",
  pid: 1,
  ppid: 0,
  argv0: "node",
  execPath: "/usr/bin/node",
  release: { name: "node" },
  config: { variables: { v8_enable_i18n_support: 1 } },
  features: { inspector: false, require_module: true, typescript: "transform" },
  getuid: (): number => GUEST_OWNER,
  geteuid: (): number => GUEST_OWNER,
  getgid: (): number => GUEST_OWNER,
  getegid: (): number => GUEST_OWNER,
  getgroups: (): number[] => [GUEST_OWNER],
};

function listenToKernel(process: NodeJS.Process): void {
  const emitter = process as EventEmitter;
  whenDrained(() => emitter.emit("beforeExit", process.exitCode ?? 0));
  hooks.uncaught = (error, origin) => {
    emitter.emit("uncaughtExceptionMonitor", error, origin);
    return emitter.emit("uncaughtException", error, origin);
  };
}

function warner(process: NodeJS.Process): (warning: string | Error, type?: unknown, code?: unknown) => void {
  return (given, type, code) => {
    const details = (typeof type === "object" ? type : { type, code }) as WarningDetails;
    if (typeof given !== "string" && !(given instanceof Error)) {
      throw errors().wrongType("warning", "of type string or an instance of Error", given);
    }
    const warning: Error & WarningDetails = typeof given === "string" ? new Error(given) : given;
    if (typeof given === "string") {
      warning.name = (typeof details.type === "string" && details.type) || "Warning";
      for (const key of ["code", "detail"] as const) if (typeof details[key] === "string") warning[key] = details[key];
    }
    const isDeprecation = warning.name === "DeprecationWarning";
    if (isDeprecation && process.noDeprecation) return;
    process.nextTick(() => {
      if (isDeprecation && process.throwDeprecation) throw warning;
      process.emit("warning", warning);
    });
  };
}

function printWarning({ name, message, code, detail }: Error & WarningDetails): void {
  const text = `(node:${FACTS.pid}) ${code ? `[${code}] ` : ""}${name}: ${message}${detail ? `\n${detail}` : ""}`;
  load<Console>("node/console").error(text);
}

function memoryUsage(): NodeJS.MemoryUsage {
  const { used, total, external } = host("codec", "heap");
  return { rss: total + external, heapTotal: total, heapUsed: used, external, arrayBuffers: external };
}
memoryUsage.rss = (): number => memoryUsage().rss;

function umask(mask?: number | string): number {
  const before = current.umask;
  if (mask !== undefined) current.umask = checkInteger(typeof mask === "string" ? +`0o${mask}` : mask, "mask") & 0o777;
  return before;
}

/** Node moves every date to the zone that a script assigns to `TZ`. Here, other runs share the zone. */
export function checkTimeZone(name: string): void {
  const zoneOf = (timeZone?: string): string => new Intl.DateTimeFormat("en", { timeZone }).resolvedOptions().timeZone;
  if (zoneOf(name || "UTC") === zoneOf()) return;
  const instead = `Dates are in ${zoneOf()}. Use the UTC methods of Date, or give Intl or toLocaleString a timeZone.`;
  throw errors().unavailable("Changing process.env.TZ", instead);
}

export function chdir(folder: unknown): void {
  checkString(folder, "directory");
  const { opendirSync, realpathSync } = load<typeof import("node:fs")>("node/fs");
  try {
    opendirSync(folder).closeSync();
  } catch (thrown) {
    const error = thrown as Error;
    const message = error.message.replace(/, opendir .*/s, () => `, chdir '${current.cwd}' -> '${folder}'`);
    throw Object.assign(error, { message, syscall: "chdir", path: current.cwd, dest: folder });
  }
  current.cwd = realpathSync(folder);
}

/** Makes `process` an event emitter, with the members that few scripts use. What a script has assigned stays. */
export function complete(process: NodeJS.Process): void {
  const assigned = Object.getOwnPropertyDescriptors(process);
  Object.setPrototypeOf(process, Object.create(EventEmitter.prototype));
  Reflect.apply(EventEmitter, process, []);
  const versions = host("codec", "table", "versions") as { node: string };
  const limitBytes = (): number => host("run", "setting").memoryMb * 2 ** 20;
  Object.assign(process, FACTS, {
    version: `v${versions.node}`,
    versions,
    execArgv: [],
    allowedNodeEnvironmentFlags: new Set(),
    emitWarning: warner(process),
    memoryUsage,
    constrainedMemory: limitBytes,
    availableMemory: (): number => limitBytes() - memoryUsage().rss,
    // A guest has no finer clock, so all of its time counts as its own.
    cpuUsage: (since?: NodeJS.CpuUsage) => ({ user: host("run", "now") * 1000 - (since?.user ?? 0), system: 0 }),
    umask,
    getBuiltinModule(id: unknown): unknown {
      checkString(id, "id");
      const { isBuiltin, createRequire } = load<typeof import("node:module")>("node/module");
      return isBuiltin(id) ? createRequire("/")(id) : undefined;
    },
    loadEnvFile(path = ".env"): void {
      const content = load<typeof import("node:fs")>("node/fs").readFileSync(path, "utf8");
      for (const [name, value] of host("codec", "parseEnv", content)) process.env[name] ??= value;
    },
    openStdin: () => process.stdin.resume(),
    hasUncaughtExceptionCaptureCallback: (): boolean => false,
    abort: (): never => process.exit(134),
    kill: refusing("process.kill", "There are no other processes. To stop, call process.exit()."),
    /** Programs built by Emscripten ask for these. */
    binding(name: string): object {
      if (name !== "constants")
        throw errors().unavailable(`process.binding("${name}")`, "Import the public module instead.");
      return { fs: host("codec", "table", "fs"), os: load<typeof import("node:os")>("node/os").constants };
    },
    dlopen: refusing("process.dlopen", "Native addons cannot load. Use a package that is pure JavaScript."),
    execve: refusing("process.execve", "No program can be started. Do the work in JavaScript."),
    getActiveResourcesInfo: refusing("process.getActiveResourcesInfo", "Keep a list of the timers that you set."),
    resourceUsage: refusing("process.resourceUsage", "Use process.memoryUsage() and performance.now()."),
    setUncaughtExceptionCaptureCallback: refusing(
      "process.setUncaughtExceptionCaptureCallback",
      'Use process.on("uncaughtException").',
    ),
  });
  withLazy(process, {
    mainModule: () => load("loader/commonjs").requireMain(),
    stdin: () => load("node/process/stdio-streams").openStdin(takeInput),
  });
  Object.defineProperties(process, assigned);
  if (host("run", "setting").env.NODE_NO_WARNINGS !== "1") process.on("warning", printWarning);
  listenToKernel(process);
}
