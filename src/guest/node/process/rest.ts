import EventEmitter from "node:events";
import { current } from "../../fs/cwd.ts";
import { activeResources, whenDrained } from "../../kernel/loop.ts";
import { hooks, host, load } from "../../kernel.ts";
import { checkBoolean, checkInteger, checkNumber, checkObject, checkString, errors } from "../shared/checks.ts";
import { withLazy } from "../shared/lazy.ts";
import { refusing } from "../shared/refusing.ts";
import { finalizationOf } from "./finalization.ts";
import { IDENTITY } from "./identity.ts";

/** Nothing here describes the real machine. */
const FACTS = {
  title: "node",
  arch: "x64",
  argv0: "node",
  config: { variables: { v8_enable_i18n_support: 1 } },
  features: { inspector: false, require_module: true, typescript: "transform" },
  debugPort: 9229,
  domain: null,
  sourceMapsEnabled: false,
};

const signals = (): Units["node/process/signals"] => load("node/process/signals");
const warnings = (): Units["node/process/warnings"] => load("node/process/warnings");
let captureUncaught: ((error: unknown) => void) | null = null;

function listenToKernel(process: NodeJS.Process): void {
  const emitter = process as EventEmitter;
  whenDrained(() => emitter.emit("beforeExit", process.exitCode ?? 0));
  hooks.uncaught = (error, origin) => {
    emitter.emit("uncaughtExceptionMonitor", error, origin);
    if (!captureUncaught) return emitter.emit("uncaughtException", error, origin);
    captureUncaught(error);
    return true;
  };
  const isSignal = (event: unknown): event is string => typeof event === "string" && event.startsWith("SIG");
  emitter.on("newListener", (event) => isSignal(event) && signals().setHandled(emitter, event, true));
  emitter.on(
    "removeListener",
    (event) => isSignal(event) && signals().setHandled(emitter, event, emitter.listenerCount(event) > 0),
  );
}

function setUncaughtExceptionCaptureCallback(fn: unknown): void {
  if (fn !== null && typeof fn !== "function") throw errors().wrongType("fn", "of type function or null", fn);
  if (fn && captureUncaught) {
    const message = "`process.setupUncaughtExceptionCapture()` was called while a capture callback was already active";
    throw errors().coded(Error, "ERR_UNCAUGHT_EXCEPTION_CAPTURE_ALREADY_SET", message);
  }
  captureUncaught = fn as typeof captureUncaught;
}

/** A guest has no finer clock, so all of its time counts as its own. */
function cpuUsage(since?: NodeJS.CpuUsage): NodeJS.CpuUsage {
  if (since) checkObject(since, "prevValue");
  for (const key of since ? (["user", "system"] as const) : []) {
    const [name, value] = [`prevValue.${key}`, since?.[key]];
    checkNumber(value, name);
    if (value >= 0 && value <= Number.MAX_SAFE_INTEGER) continue;
    throw errors().coded(RangeError, "ERR_INVALID_ARG_VALUE", errors().wrongValue(name, value).message);
  }
  return { user: host("run", "now") * 1000 - (since?.user ?? 0), system: 0 };
}

function referrer(method: "ref" | "unref"): (target?: Record<PropertyKey, unknown>) => void {
  return (target) => {
    const call = target?.[Symbol.for(`nodejs.${method}`)] ?? target?.[method];
    if (typeof call === "function") call.call(target);
  };
}

function memoryUsage(): NodeJS.MemoryUsage {
  const { used, total, external } = host("codec", "heap");
  return { rss: total + external, heapTotal: total, heapUsed: used, external, arrayBuffers: external };
}
memoryUsage.rss = (): number => memoryUsage().rss;

function umask(mask?: number | string): number {
  const before = current.umask;
  if (typeof mask === "string" && !/^[0-7]+$/.test(mask)) {
    throw errors().wrongValue("mask", mask, "must be a 32-bit unsigned integer or an octal string");
  }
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
  // biome-ignore lint/complexity/useArrowFunction: it is a constructor, and no class because Jest calls it on a copy.
  const { prototype } = { process: function () {} }.process;
  Object.setPrototypeOf(process, Object.setPrototypeOf(prototype, EventEmitter.prototype));
  Reflect.apply(EventEmitter, process, []);
  const versions = host("codec", "table", "versions") as { node: string };
  const limitBytes = (): number => host("run", "setting").memoryMb * 2 ** 20;
  Object.assign(process, FACTS, IDENTITY, {
    version: `v${versions.node}`,
    versions,
    release: host("codec", "table", "release"),
    execArgv: [],
    // It lists Node's own internal modules, of which none is loaded here.
    moduleLoadList: [],
    finalization: finalizationOf(process),
    allowedNodeEnvironmentFlags: new Set(),
    emitWarning: (warning: unknown, type?: unknown, code?: unknown) => warnings().emitWarning(warning, type, code),
    memoryUsage,
    constrainedMemory: limitBytes,
    availableMemory: (): number => limitBytes() - memoryUsage().rss,
    report: {
      /** Packages choose their build by the C library that it names. */
      getReport: () => ({
        header: { nodejsVersion: process.version, platform: "linux", arch: FACTS.arch, glibcVersionRuntime: "2.36" },
        sharedObjects: [],
      }),
    },
    cpuUsage,
    threadCpuUsage: cpuUsage,
    ref: referrer("ref"),
    unref: referrer("unref"),
    _rawDebug: (...args: unknown[]): void =>
      void host("run", "write", 2, `${load<typeof import("node:util")>("node/util").format(...args)}\n`),
    setSourceMapsEnabled: (enabled: unknown): void => checkBoolean(enabled, "enabled"),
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
    hasUncaughtExceptionCaptureCallback: (): boolean => captureUncaught !== null,
    setUncaughtExceptionCaptureCallback,
    abort: (): unknown => signals().kill(process.pid, "SIGABRT"),
    kill: (pid: unknown, signal?: unknown): true => signals().kill(pid, signal),
    /** Programs built by Emscripten ask for these. */
    binding(name: string): object {
      if (name !== "constants")
        throw errors().unavailable(`process.binding("${name}")`, "Import the public module instead.");
      return { fs: load("fs/constants").constants, os: load<typeof import("node:os")>("node/os").constants };
    },
    dlopen: refusing("process.dlopen", "Native addons cannot load. Use a package that is pure JavaScript."),
    execve: refusing("process.execve", "Use child_process.spawnSync, and then exit."),
    getActiveResourcesInfo: activeResources,
    resourceUsage: refusing("process.resourceUsage", "Use process.memoryUsage() and performance.now()."),
  });
  withLazy(process, {
    mainModule: () => load("loader/commonjs").requireMain(),
    stdin: () => load("node/process/stdio-streams").openStdin(),
  });
  Object.defineProperties(process, assigned);
  const isQuiet = host("run", "setting").env.NODE_NO_WARNINGS === "1" || Object.hasOwn(process, "noProcessWarnings");
  if (!isQuiet) process.on("warning", (warning) => warnings().printWarning(warning));
  listenToKernel(process);
}
