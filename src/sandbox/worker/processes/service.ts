import {
  type Condition,
  MAX_ARGUMENT_BYTES,
  MAX_INHERITED,
  type ProcessCalls,
  SIGNALS,
  type SpawnRequest,
} from "../../../protocol/process-calls.ts";
import type { GuestProcess } from "../process.ts";
import { type Endpoint, nullDevice, openFile, pipeEnd } from "./endpoints.ts";
import type { ProcessRecord } from "./record.ts";
import type { ProcessTree } from "./tree.ts";

/** The process that makes a call. */
export interface Caller {
  readonly guest: GuestProcess;
  readonly record: ProcessRecord;
  readonly tree: ProcessTree;
  block(conditions: Condition[]): void;
  timeLeft(): number | undefined;
}

const MAX_READ_BYTES = 2 ** 20;
/** Far more than a process has descriptors to wait on. */
const MAX_WAITS = 100_000;
const MAX_LOCKS = 4096;

/** Every argument is the guest's, and may be anything. */
export function processService(caller: Caller): ProcessCalls {
  const { guest, record, tree } = caller;
  const inherit = (given: unknown): Endpoint => {
    if (typeof given !== "number") return given ? openFile(guest.files.calls, Object(given).file) : nullDevice();
    const endpoint = record.endpoint(given);
    endpoint.holders++;
    return endpoint;
  };
  const condition = (untrusted: unknown): Condition => {
    const [kind, target] = list(untrusted, 2);
    if (kind === "signal") return [kind, 0];
    if (kind === "read" || kind === "write" || kind === "demand") return [kind, integer(target)];
    const isChild = record.ended.has(target as number) || find(tree, target)?.parent === record;
    return kind === "exit" && isChild ? [kind, target as number] : invalid("condition");
  };

  return {
    pipe(maxUnreadBytes = Number.POSITIVE_INFINITY) {
      const [there, back] = [tree.pipe(Number.POSITIVE_INFINITY), tree.pipe(Number(maxUnreadBytes))];
      return [record.open(pipeEnd(back, there)), record.open(pipeEnd(there, back))];
    },
    kindOf: (fd) => record.descriptors.get(fd)?.kind,
    pathOf: (fd) => record.endpoint(fd).path?.(),
    read: (fd, length) => record.endpoint(fd).read(Math.min(integer(length), MAX_READ_BYTES)),
    write: (fd, data) => write(caller, fd, data),
    shutdown(fd) {
      const { outgoing } = record.endpoint(fd);
      if (outgoing) outgoing.hasWriter = false;
    },
    close: (fd) => record.close(fd),

    spawn(untrusted) {
      const [request, bytes] = checkedRequest(Object(untrusted));
      // A bad descriptor must show before any other has a new holder.
      for (const fd of request.descriptors) if (typeof fd === "number") record.endpoint(fd);
      return tree.spawn(record, request, request.descriptors.map(inherit), bytes).pid;
    },
    reap(pid) {
      const status = record.ended.get(pid);
      record.ended.delete(pid);
      return status;
    },
    kill(pid, signal) {
      const group = pid === 0 ? record.group : -pid;
      const targets = [...tree.live].filter(
        (each) => each.state !== "ended" && (each.pid === pid || each.group === group),
      );
      if (signalOf(signal) !== 0) for (const target of targets) tree.signal(target, signal);
      return targets.length > 0;
    },
    handle(signal, isHandled) {
      record.handledSignals[isHandled ? "add" : "delete"](signalOf(signal));
      // Its timeout may no longer be the end of it.
      record.cutAt = Number.POSITIVE_INFINITY;
    },
    takeSignal() {
      const [signal] = record.pendingSignals;
      record.pendingSignals.delete(signal as number);
      return signal;
    },
    noteTrap() {
      record.hasTrap = true;
    },

    lock(inode, level) {
      // A disk's inode numbers can be beyond the safe integers.
      const file = typeof inode === "number" ? inode : invalid("inode");
      if (integer(level) === 0) record.locks.delete(file);
      else if (record.locks.has(file) || record.locks.size < MAX_LOCKS) record.locks.set(file, level);
      else throw Object.assign(new Error(`ENOLCK: a process may lock ${MAX_LOCKS} files at once`), { code: "ENOLCK" });
      return Math.max(0, ...tree.live.values().map((other) => (other === record ? 0 : (other.locks.get(file) ?? 0))));
    },

    watch(id, untrusted) {
      const checked = condition(untrusted);
      if (guest.events.length + record.watchCount > MAX_WAITS) guest.exceed("memoryMb", "What one process waits for");
      if (record.holds(checked)) guest.answer(integer(id), { ok: true });
      else record.watch(integer(id), checked);
    },
    block: (conditions) => caller.block(list(conditions, 2 * MAX_INHERITED).map(condition)),

    timeLeft: caller.timeLeft,
    onlyIntervals(periodMs) {
      record.periodMs = integer(periodMs);
    },
  };
}

export function write({ record, tree }: Caller, fd: unknown, data: unknown): ReturnType<ProcessCalls["write"]> {
  const endpoint = record.endpoint(fd);
  if (!endpoint.write(data instanceof Uint8Array ? data : text(data))) return "broken";
  const pipe = endpoint.outgoing;
  // Its reader will end it for this, and cannot while the writer keeps the thread.
  if (pipe && pipe.size > pipe.maxUnreadBytes && record.parent && record.handledSignals.size === 0) tree.freeze(record);
  return pipe?.isFull ? "full" : "taken";
}

function find(tree: ProcessTree, pid: unknown): ProcessRecord | undefined {
  return tree.live.values().find((record) => record.pid === pid);
}

function checkedRequest(untrusted: Record<keyof SpawnRequest, unknown>): [SpawnRequest, bytes: number] {
  let bytes = 0;
  const counted = (value: unknown): string => {
    bytes += text(value).length + 1;
    if (bytes <= MAX_ARGUMENT_BYTES) return value as string;
    throw Object.assign(new Error("E2BIG: argument list too long"), { code: "E2BIG" });
  };
  const { ms, signal } = Object(untrusted.timeout);
  const variables = Object.entries(Object(untrusted.env)).map(([name, value]) => [counted(name), counted(value)]);
  const request: SpawnRequest = {
    program: counted(untrusted.program),
    input: untrusted.input === undefined ? undefined : counted(untrusted.input),
    argv: list(untrusted.argv, MAX_ARGUMENT_BYTES).map(counted),
    env: Object.fromEntries(variables),
    cwd: counted(untrusted.cwd),
    umask: integer(untrusted.umask) & 0o777,
    descriptors: list(untrusted.descriptors, MAX_INHERITED) as SpawnRequest["descriptors"],
    detached: untrusted.detached === true,
    timeout: ms === undefined ? undefined : { ms: integer(ms), signal: signalOf(signal) || invalid("signal") },
  };
  return [request, bytes];
}

function invalid(what: string): never {
  throw new TypeError(`That is no valid ${what}.`);
}

const text = (value: unknown): string => (typeof value === "string" ? value : invalid("string"));
const integer = (value: unknown): number =>
  Number.isSafeInteger(value) && (value as number) >= 0 ? (value as number) : invalid("whole number");
const signalOf = (value: unknown): number => (integer(value) < SIGNALS.length ? (value as number) : invalid("signal"));
const list = (value: unknown, maxLength: number): unknown[] =>
  Array.isArray(value) && value.length <= maxLength ? Array.from(value) : invalid("list");
