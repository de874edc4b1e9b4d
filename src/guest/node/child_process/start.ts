import { GUEST_OWNER } from "../../../protocol/file-calls.ts";
import { ERRNOS } from "../../../protocol/file-errors.ts";
import { type Inherited, MAX_INHERITED, NODE_PATH, SIGTERM } from "../../../protocol/process-calls.ts";
import { current } from "../../fs/cwd.ts";
import { host, load } from "../../kernel.ts";
import { errors } from "../shared/checks.ts";
import type { Launch } from "./options.ts";

/** What the parent keeps of one of the child's descriptors: its own end of a pipe, if there is one. */
export type ParentEnd = { kind: "pipe" | "ipc"; fd: number } | undefined;

export interface Started {
  ends: ParentEnd[];
  /** One or the other. */
  pid?: number;
  error?: NodeJS.ErrnoException;
}

export function killSignalOf({ killSignal }: Launch["options"]): number {
  return killSignal ? load("node/process/signals").signalOf(killSignal) : SIGTERM;
}

export function stdioList(stdio: unknown = "pipe"): unknown[] {
  if (Array.isArray(stdio)) return Array.from({ length: Math.max(3, stdio.length) }, (_, fd) => stdio[fd]);
  if (["pipe", "overlapped", "ignore", "inherit"].includes(stdio as string)) return [stdio, stdio, stdio];
  throw errors().wrongValue("stdio", stdio);
}

function meaningOf(entry: unknown, fd: number): Inherited | "pipe" | "ipc" {
  const given = entry ?? (fd < 3 ? "pipe" : "ignore");
  if (given === "ignore") return null;
  if (given === "ipc") return given;
  if (given === "pipe" || given === "overlapped") return "pipe";
  const stream = given as { fd?: unknown; _handle?: { fd?: unknown } };
  const own = given === "inherit" ? fd : typeof given === "number" ? given : (stream.fd ?? stream._handle?.fd);
  if (typeof own !== "number") throw errors().wrongValue("stdio", entry);
  if (host("process", "kindOf", own)) return own;
  return own <= MAX_INHERITED ? null : { file: own };
}

export function spawnError(syscall: string, code: string, errno: number, { file, args }: Launch, why?: string): Error {
  const error = new Error(`${syscall} ${file} ${code}${why ? `. ${why}` : ""}`);
  return Object.assign(error, {
    errno: -errno,
    code,
    syscall: `${syscall} ${file}`,
    path: file,
    spawnargs: args.slice(1),
  });
}

/** As in Node, the pipes are made also for a program that is not there. */
export function start(launch: Launch, syscall: "spawn" | "spawnSync", maxUnreadBytes?: number): Started {
  const { file, args, options } = launch;
  const meanings = stdioList(options.stdio ?? undefined).map(meaningOf);
  if (meanings.length > MAX_INHERITED)
    throw errors().outOfRange("stdio.length", `<= ${MAX_INHERITED}`, meanings.length);
  const channel = meanings.indexOf("ipc");
  if (channel >= 0 && syscall === "spawnSync") {
    throw errors().coded(Error, "ERR_IPC_SYNC_FORK", "IPC cannot be used with synchronous forks");
  }
  if (channel !== meanings.lastIndexOf("ipc")) {
    throw errors().coded(Error, "ERR_IPC_ONE_PIPE", "Child process can have only one IPC pipe");
  }
  if ([options.uid, options.gid].some((id) => (id ?? GUEST_OWNER) !== GUEST_OWNER)) {
    const error = spawnError(syscall, "EPERM", ERRNOS.EPERM[0], launch);
    if (syscall === "spawn") throw error;
    return { ends: [], error };
  }
  const env =
    channel < 0
      ? launch.env
      : {
          ...launch.env,
          NODE_CHANNEL_FD: `${channel}`,
          NODE_CHANNEL_SERIALIZATION_MODE: `${options.serialization ?? "json"}`,
        };
  const found =
    file === NODE_PATH && !launch.cwd
      ? { program: "node", cwd: current.cwd }
      : load("programs/path").findProgram(file, current.cwd, launch.cwd, env.PATH);
  const ends: ParentEnd[] = [];
  const descriptors = meanings.map((kind, index) => {
    if (typeof kind !== "string") return kind;
    const [ours, theirs] = host("process", "pipe", kind === "pipe" ? maxUnreadBytes : undefined);
    ends[index] = { kind, fd: ours };
    return theirs;
  });
  ends.length = meanings.length;
  try {
    if ("errno" in found)
      return { ends, error: spawnError(syscall, found.errno, ERRNOS[found.errno][0], launch, found.reason) };
    const timeout = options.timeout ? { ms: options.timeout as number, signal: killSignalOf(options) } : undefined;
    const settings = { argv: args, env, umask: current.umask, detached: options.detached === true, timeout };
    current.isOnlyProcess = false;
    current.watching?.beforeSpawn();
    return { ends, pid: host("process", "spawn", { ...found, ...settings, descriptors }) };
  } catch (error) {
    for (const end of ends) if (end) host("process", "close", end.fd);
    throw error;
  } finally {
    for (const [index, end] of ends.entries()) if (end) host("process", "close", descriptors[index] as number);
  }
}
