import { MB, outOfMemory } from "../../../protocol/limits.ts";
import { SIGKILL, SIGNALS, type SpawnRequest } from "../../../protocol/process-calls.ts";
import { clock } from "../../process/board.ts";
import { GuestProcess } from "../process.ts";
import { Realm } from "../realm.ts";
import type { Run } from "../run.ts";
import { closedPipe, type Endpoint, standardStreams } from "./endpoints.ts";
import { dismissalOf } from "./leftovers.ts";
import { Pipe } from "./pipe.ts";
import { ProcessRecord } from "./record.ts";

/** What an isolate costs beside its heap. */
const ISOLATE_BYTES = MB / 2;
/** The isolates of children that ended cleanly serve the run's next ones, which then compile nothing. */
const MAX_SPARES = 4;
const MAX_SPARE_MB = 24;

const IGNORED_SIGNALS = ["CHLD", "CONT", "URG", "WINCH"];
const STOPPING_SIGNALS = ["STOP", "TSTP", "TTIN", "TTOU"];

/** The processes of one run, and the memory that they share. The others go on if the first one succeeds. */
export class ProcessTree {
  readonly main: ProcessRecord;
  /** In the order in which they get their turns. `main` stays here after its end, as its isolate may. */
  readonly live = new Set<ProcessRecord>();
  readonly #first: GuestProcess;
  readonly #spares: Realm[] = [];
  #stderr: Endpoint | undefined;
  #lastPid = 1;
  #bytes = 0;

  constructor(first: GuestProcess) {
    this.#first = first;
    this.main = new ProcessRecord(this.#lastPid, undefined, first.job, []);
    this.main.guest = first;
    this.live.add(this.main);
  }

  get #run(): Run {
    return this.#first.run;
  }

  get hasEnded(): boolean {
    return this.main.state === "ended" && this.live.size === 1;
  }

  /** Begins a run. An interpreter's first process has one for each cell, and keeps its waits and handlers. */
  open(): void {
    const { main } = this;
    Object.assign(main, { job: this.#first.job, state: "running", wakeAt: 0 });
    for (const [fd, endpoint] of standardStreams(this.#run).entries()) main.descriptors.set(fd, endpoint);
    this.#stderr = main.descriptors.get(2);
  }

  pipe(maxUnreadBytes: number): Pipe {
    return new Pipe(maxUnreadBytes, (bytes) => this.#charge(bytes));
  }

  spawn(parent: ProcessRecord, request: SpawnRequest, descriptors: Endpoint[], bytes: number): ProcessRecord {
    const { program, input, argv, env, cwd, umask, timeout, detached } = request;
    if (this.live.size >= parent.job.limits.processes) this.#run.exceed("processes", "The number of processes at once");
    const job = { ...this.#run.job, program: { kind: "shipped", name: program } as const, input, argv, env };
    const child = new ProcessRecord(++this.#lastPid, parent, job, descriptors);
    child.place = { cwd, umask };
    child.timeout = timeout && { at: clock() + timeout.ms, signal: timeout.signal };
    if (detached) child.group = child.pid;
    this.live.add(child);
    this.#setBytes(child, bytes);
    return child;
  }

  /** Gives a process its isolate. */
  start(record: ProcessRecord): GuestProcess {
    if (this.#spares.length === 0) record.parent?.guest?.realm.shareCode();
    const realm = this.#spares.pop() ?? new Realm(record.job.limits.memoryMb);
    record.guest = new GuestProcess(this.#run, record.job, realm);
    return record.guest;
  }

  signal(record: ProcessRecord, signal: number): void {
    const name = SIGNALS[signal] ?? "";
    if (record.timeout?.signal === signal) record.timeout = undefined;
    if (name === "CONT" && record.state === "stopped") record.state = "running";
    if (record.handledSignals.has(signal) && signal !== SIGKILL && name !== "STOP") record.pendingSignals.add(signal);
    else if (STOPPING_SIGNALS.includes(name)) record.state = record.state === "running" ? "stopped" : record.state;
    else if (!IGNORED_SIGNALS.includes(name)) this.#kill(record, signal);
  }

  /** Sends the signal of each timeout that has passed, and says when the next one does. */
  enforceTimeouts(now: number): number {
    let next = Number.POSITIVE_INFINITY;
    for (const record of this.live) {
      if (!record.timeout) continue;
      const { at, signal } = record.timeout;
      if (at > now) next = Math.min(next, at);
      else this.signal(Object.assign(record, { timedOut: true }), signal);
    }
    return next;
  }

  /** Cuts short the task that a child is in. */
  freeze(record: ProcessRecord): void {
    if (record.state === "ended") return;
    record.state = "stuck";
    this.#letGo(record, false);
  }

  /** `isClean` if its event loop drained, so that nothing of it is left in its isolate. */
  end(record: ProcessRecord, code: number, signal = 0, isClean = false): void {
    if (record.state === "ended") return;
    record.state = "ended";
    if (!record.parent) {
      this.#endMain(signal ? 128 + signal : code, isClean);
      return;
    }
    record.hasFailed = code !== 0;
    this.#letGo(record, isClean);
    this.live.delete(record);
    for (const fd of record.descriptors.keys()) record.close(fd);
    record.parent.ended.set(record.pid, { code, signal, timedOut: record.timedOut });
  }

  /** Ends a process that would wait for ever, and says so. */
  dismiss(record: ProcessRecord): void {
    this.end(record, 0, SIGKILL);
    this.#stderr?.write(dismissalOf(record));
  }

  /** Each isolate has the whole limit, so only this holds their sum to it. */
  measure(record: ProcessRecord): void {
    if (this.live.size > 1) this.#setBytes(record, bytesOf(record));
  }

  close(): void {
    for (const record of this.live) if (record.parent) this.end(record, 0, SIGKILL);
    for (const realm of this.#spares.splice(0)) realm.dispose();
  }

  #endMain(exitCode: number, isClean: boolean): void {
    const hasChildren = this.live.size > 1;
    if (hasChildren && exitCode === 0 && this.#run.hasSucceeded) this.#leaveChildren(isClean);
    else if (!isClean) this.#run.end({ exitCode });
    else if (hasChildren) this.close();
  }

  /** Lets the other processes find that the first one has gone. */
  #leaveChildren(isClean: boolean): void {
    const { main } = this;
    if (!isClean) this.#letGo(main, false);
    // An interpreter's databases stay open.
    if (!isClean || !main.job.lasting) main.locks.clear();
    for (const fd of [...main.descriptors.keys()]) {
      main.close(fd);
      // The next cell may still use the descriptor.
      main.descriptors.set(fd, closedPipe());
    }
    // A turn lets each say whether it waits on nothing but intervals.
    for (const record of this.live) record.wakeAt = 0;
  }

  /** A real shell becomes its last command, so a signal that is meant for that command reaches it. */
  #kill(record: ProcessRecord, signal: number): void {
    const { program } = record.job;
    this.end(record, 0, signal);
    if (record.hasTrap && signal !== SIGKILL) {
      this.#stderr?.write(
        `safeworld: SIG${SIGNALS[signal]} ended a shell, whose traps cannot run. Clean up in its caller.\n`,
      );
    }
    if (program.kind !== "shipped" || program.name !== "exec") return;
    for (const child of this.live) if (child.parent === record) this.signal(child, signal);
  }

  #letGo(record: ProcessRecord, isClean: boolean): void {
    const { guest } = record;
    this.#setBytes(record, 0);
    if (!guest) return;
    const { realm } = guest;
    this.#run.meter.sample();
    if (realm.runs === 1 && !realm.isolate.isDisposed && record.state === "ended") realm.shareCode();
    if (isClean && this.#spares.length < MAX_SPARES && realm.sizeMb() < MAX_SPARE_MB) this.#spares.push(realm);
    else realm.dispose();
    guest.close();
    record.guest = undefined;
  }

  #setBytes(record: ProcessRecord, bytes: number): void {
    const more = bytes - record.bytes;
    record.bytes = bytes;
    this.#charge(more);
  }

  #charge(bytes: number): void {
    const { limits } = this.#run.job;
    this.#bytes += bytes;
    if (bytes <= 0 || this.#bytes <= limits.memoryMb * MB) return;
    for (const record of this.live) {
      if (!record.guest || record.guest.isolate.isDisposed) continue;
      record.guest.realm.collectGarbage();
      if (record.guest.isolate.isDisposed) this.#run.stop({ error: outOfMemory(limits) });
      const left = bytesOf(record);
      this.#bytes += left - record.bytes;
      record.bytes = left;
    }
    if (this.#bytes > limits.memoryMb * MB) this.#run.stop({ error: outOfMemory(limits) });
  }
}

function bytesOf({ guest }: ProcessRecord): number {
  return guest ? ISOLATE_BYTES + guest.realm.runBytes() : 0;
}
