import { Buffer } from "node:buffer";
import process from "node:process";
import { nextTick } from "../../kernel/loop.ts";
import { checkArray, checkObject, errors } from "../shared/checks.ts";
import { keepNames } from "../shared/show.ts";
import { PROMISIFIED } from "../shared/symbols.ts";
import { ChildProcess, LAUNCH, TIMED_OUT } from "./child.ts";
import {
  execFileArguments,
  inShell,
  type Launch,
  launchOf,
  maxBufferOf,
  pathArgument,
  type SpawnOptions,
} from "./options.ts";
import { stdioList } from "./start.ts";

export { ChildProcess };

function startChild(launch: Launch, maxUnreadBytes?: number): ChildProcess {
  const { signal, killSignal } = launch.options as { signal?: AbortSignal; killSignal?: unknown };
  if (signal !== undefined && (typeof signal !== "object" || signal === null || !("aborted" in signal))) {
    throw errors().wrongType("options.signal", "an instance of AbortSignal", signal);
  }
  const child = new ChildProcess();
  child[LAUNCH](launch, maxUnreadBytes);
  if (!signal) return child;
  const abort = (): unknown => child.kill(killSignal ?? undefined) && child.emit("error", errors().aborted(signal));
  if (signal.aborted) nextTick(abort);
  signal.addEventListener("abort", abort, { once: true });
  return child.once("exit", () => signal.removeEventListener("abort", abort));
}

export function spawn(file: unknown, args?: unknown, options?: unknown): ChildProcess {
  return startChild(launchOf(file, args, options));
}

export function fork(modulePath: unknown, second?: unknown, third?: unknown): ChildProcess {
  const path = pathArgument(modulePath, "modulePath");
  const [args, given] =
    typeof second === "object" && second && !Array.isArray(second) ? [[], second] : [second ?? [], third];
  checkArray(args, "args");
  checkObject(given ?? {}, "options");
  const options: SpawnOptions = { ...(given as object), shell: false };
  const { stdio = options.silent ? "pipe" : "inherit" } = options;
  if (Array.isArray(stdio) && !stdio.includes("ipc")) {
    const message = "Forked processes must have an IPC channel, missing value 'ipc' in options.stdio";
    throw errors().coded(Error, "ERR_CHILD_PROCESS_IPC_REQUIRED", message);
  }
  // A child that inherited `-e` would run the parent's code, and fork again.
  const evalAt = options.execArgv || !("_eval" in process) ? -1 : process.execArgv.lastIndexOf(process._eval as string);
  const flags =
    evalAt > 0 ? process.execArgv.toSpliced(evalAt - 1, 2) : ((options.execArgv as string[]) ?? process.execArgv);
  options.stdio = Array.isArray(stdio) ? stdio : [...stdioList(stdio), "ipc"];
  return spawn(options.execPath || process.execPath, [...flags, path, ...args], options);
}

export function execFile(file: unknown, ...rest: unknown[]): ChildProcess {
  const [args, given, callback] = execFileArguments(rest);
  const options: SpawnOptions = { encoding: "utf8", ...given, stdio: "pipe" };
  const maxBuffer = maxBufferOf(options);
  const child = startChild(launchOf(file, args, options), maxBuffer);
  let failure: (Error & { cmd?: string }) | undefined;
  const stopReading = (): void => {
    child.stdout?.destroy();
    child.stderr?.destroy();
  };
  const capture = (name: "stdout" | "stderr"): (() => string | Buffer) => {
    const stream = child[name] as NonNullable<ChildProcess["stdout"]>;
    const chunks: (string | Buffer)[] = [];
    let bytes = 0;
    if (Buffer.isEncoding(options.encoding as string)) stream.setEncoding(options.encoding as BufferEncoding);
    stream.on("data", (chunk: string | Buffer) => {
      const room = maxBuffer - bytes;
      bytes += Buffer.byteLength(chunk, stream.readableEncoding ?? undefined);
      chunks.push(bytes > maxBuffer ? chunk.slice(0, Math.max(0, room)) : chunk);
      if (bytes <= maxBuffer) return;
      failure = errors().coded(RangeError, "ERR_CHILD_PROCESS_STDIO_MAXBUFFER", `${name} maxBuffer length exceeded`);
      stopReading();
      child.kill(options.killSignal ?? undefined);
    });
    return () => (stream.readableEncoding ? chunks.join("") : Buffer.concat(chunks as Buffer[]));
  };
  const [stdout, stderr] = [capture("stdout"), capture("stderr")];
  let isDone = false;
  const finish = (code?: number | null, signal?: string | null): void => {
    if (isDone) return;
    isDone = true;
    const cmd = [file, ...args].join(" ");
    if (code !== 0)
      failure ??= Object.assign(new Error(`Command failed: ${cmd}\n${stderr()}`), {
        code,
        killed: child.killed,
        signal,
      });
    callback?.(failure ? Object.assign(failure, { cmd }) : null, stdout(), stderr());
  };
  child.on(TIMED_OUT, stopReading).on("close", finish);
  return child.on("error", (error) => {
    failure = error;
    stopReading();
    finish();
  });
}

export function exec(command: unknown, options?: unknown, callback?: unknown): ChildProcess {
  if (typeof options === "function") return exec(command, undefined, options);
  return execFile(command, inShell(command, options), callback);
}

for (const run of [exec, execFile] as ((...args: unknown[]) => ChildProcess)[]) {
  const promised = (...args: unknown[]): Promise<unknown> => {
    const { promise, resolve, reject } = Promise.withResolvers();
    const child = run(...args, (error: Error | null, stdout: unknown, stderr: unknown) =>
      error ? reject(Object.assign(error, { stdout, stderr })) : resolve({ stdout, stderr }),
    );
    return Object.assign(promise, { child });
  };
  Object.defineProperty(run, PROMISIFIED, { value: promised });
}

keepNames({ ChildProcess, exec, execFile, fork, spawn });
