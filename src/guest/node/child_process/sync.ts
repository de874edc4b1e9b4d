import { Buffer } from "node:buffer";
import process from "node:process";
import { type Condition, type ExitStatus, SIGNALS } from "../../../protocol/process-calls.ts";
import { current } from "../../fs/cwd.ts";
import { host } from "../../kernel.ts";
import { bytesOf, tight } from "../shared/bytes.ts";
import { errors } from "../shared/checks.ts";
import { execFileArguments, inShell, type Launch, launchOf, maxBufferOf, type SpawnOptions } from "./options.ts";
import { killSignalOf, type ParentEnd, spawnError, start, stdioList } from "./start.ts";

type Captured = Buffer | string | null | undefined;

interface SyncResult {
  error?: Error;
  status: number | null;
  signal: string | null;
  output: Captured[] | null;
  pid: number;
  stdout: Captured;
  stderr: Captured;
}

const [ENOBUFS, ETIMEDOUT] = [105, 110];
const CHUNK_BYTES = 2 ** 20;

function inputOf({ input, encoding }: SpawnOptions): Uint8Array | undefined {
  if (!input) return undefined;
  if (ArrayBuffer.isView(input)) return tight(bytesOf(input));
  if (typeof input === "string")
    return tight(Buffer.from(input, encoding === "buffer" ? undefined : (encoding as never)));
  throw errors().wrongType(
    "options.stdio[0]",
    "of type string or an instance of Buffer, TypedArray, or DataView",
    input,
  );
}

/** Reads the child's output until it has ended and the pipes have too, or until it has to be killed. */
function collect(
  launch: Launch,
  pid: number,
  ends: ParentEnd[],
  maxBuffer: number,
): [ExitStatus, Uint8Array[][], isOver: boolean] {
  const chunks = Array.from(ends, (): Uint8Array[] => []);
  const open = new Map(ends.flatMap((end, index) => (end && index > 0 ? [[end.fd, chunks[index]]] : [])));
  let status: ExitStatus | undefined;
  let bytes = 0;
  while (!status || (open.size > 0 && !status.timedOut)) {
    const conditions = [...open.keys()].map((fd): Condition => ["read", fd]);
    host("process", "block", status ? conditions : [...conditions, ["exit", pid]]);
    status ??= host("process", "reap", pid);
    for (const [fd, kept] of open) {
      for (
        let chunk = host("process", "read", fd, CHUNK_BYTES);
        chunk;
        chunk = host("process", "read", fd, CHUNK_BYTES)
      ) {
        kept?.push(chunk);
        bytes += chunk.length;
        if (chunk.length === 0) open.delete(fd);
        if (chunk.length === 0 || bytes > maxBuffer) break;
      }
    }
    if (bytes <= maxBuffer || open.size === 0) continue;
    host("process", "kill", pid, killSignalOf(launch.options));
    for (const fd of open.keys()) host("process", "close", fd);
    open.clear();
  }
  return [status, chunks, bytes > maxBuffer];
}

export function spawnSync(file: unknown, args?: unknown, given?: unknown): SyncResult {
  const launch = launchOf(file, args, given);
  const { options } = launch;
  const maxBuffer = maxBufferOf(options);
  const input = inputOf(options);
  if (input) options.stdio = stdioList(options.stdio ?? undefined).with(0, "pipe");
  const { ends, pid, error } = start(launch, "spawnSync", maxBuffer);
  try {
    if (!pid) return { error, status: null, signal: null, output: null, pid: 0, stdout: undefined, stderr: undefined };
    if (ends[0] && input) host("process", "write", ends[0].fd, input);
    if (ends[0]) host("process", "shutdown", ends[0].fd);
    const [{ code, signal, timedOut }, chunks, isOver] = collect(launch, pid, ends, maxBuffer);
    current.watching?.afterExit();
    const output = chunks.map((pieces, index) => {
      const bytes = index > 0 && ends[index] ? Buffer.concat(pieces) : null;
      return bytes && options.encoding && options.encoding !== "buffer"
        ? bytes.toString(options.encoding as never)
        : bytes;
    });
    return {
      ...(timedOut && { error: spawnError("spawnSync", "ETIMEDOUT", ETIMEDOUT, launch) }),
      ...(isOver && { error: spawnError("spawnSync", "ENOBUFS", ENOBUFS, launch) }),
      status: signal ? null : code,
      signal: signal ? `SIG${SIGNALS[signal]}` : null,
      output,
      pid,
      stdout: output[1],
      stderr: output[2],
    };
  } finally {
    for (const end of ends) if (end) host("process", "close", end.fd);
  }
}

function outputOf(result: SyncResult, command: string, { stdio }: SpawnOptions): Captured {
  const { error, status, stderr } = result;
  if (!stdio && stderr?.length) process.stderr.write(stderr);
  if (!error && status === 0) return result.stdout;
  throw Object.assign(error ?? new Error(`Command failed: ${command}${stderr?.length ? `\n${stderr}` : ""}`), result);
}

export function execFileSync(file: unknown, ...rest: unknown[]): Captured {
  const [args, options] = execFileArguments(rest);
  return outputOf(spawnSync(file, args, options), [options.argv0 || file, ...args].join(" "), options);
}

export function execSync(command: unknown, given?: unknown): Captured {
  const options = inShell(command, given);
  return outputOf(spawnSync(command, options), command as string, options);
}
