/** By Linux's numbers. The shell calls 0 `EXIT`. */
export const SIGNALS =
  "EXIT HUP INT QUIT ILL TRAP ABRT BUS FPE KILL USR1 SEGV USR2 PIPE ALRM TERM STKFLT CHLD CONT STOP TSTP TTIN TTOU URG XCPU XFSZ VTALRM PROF WINCH IO PWR SYS".split(
    " ",
  );

export const SIGKILL = 9;
export const SIGTERM = 15;
export const NODE_PATH = "/usr/bin/node";

/** A process is given descriptors below this. The workbench's are above it. */
export const MAX_INHERITED = 16;
/** As Linux's `ARG_MAX`. */
export const MAX_ARGUMENT_BYTES = 2 * 1024 * 1024;

/** One of the parent's descriptors, a file that is open on the workbench, or else /dev/null. */
export type Inherited = number | { file: number } | null;

export interface SpawnRequest {
  /** Guest code that we ship: the default export of `guest/programs/NAME.ts`. */
  program: string;
  /** JSON text, for that function. */
  input?: string;
  argv: string[];
  env: Record<string, string>;
  cwd: string;
  umask: number;
  /** By the numbers that the child will know them by. */
  descriptors: Inherited[];
  /** It leads a new group, which `kill` can signal as one. */
  detached?: boolean;
  /** The worker sends this signal, because neither a blocked parent nor a busy child lets a timer ring. */
  timeout?: { ms: number; signal: number };
}

/** `signal` is 0 unless one ended the process. */
export interface ExitStatus {
  code: number;
  signal: number;
  timedOut: boolean;
}

/**
 * What a process can wait for. A descriptor has bytes or has ended (`read`), has room (`write`), or has a reader that
 * waits (`demand`). A child has ended (`exit`). A handled signal has come (`signal`, which has no target).
 */
export type Condition = [kind: "read" | "write" | "demand" | "exit" | "signal", target: number];

/** The processes of a run, and the pipes between them. */
export interface ProcessCalls {
  /** Two connected ends, each of which reads what the other writes. */
  pipe(maxUnreadBytes?: number): [number, number];
  kindOf(fd: number): "pipe" | "file" | "device" | undefined;
  /** Where a descriptor's file is now, unless it has been removed. */
  pathOf(fd: number): string | undefined;
  /** Empty at the end, and null if there is nothing yet. */
  read(fd: number, length: number): Uint8Array | null;
  /** Takes all of `data`, unless the reader has gone. */
  write(fd: number, data: string | Uint8Array): "taken" | "full" | "broken";
  /** Ends what is written to `fd`, for all who share it. */
  shutdown(fd: number): void;
  close(fd: number): void;

  /** Gives the child's pid. */
  spawn(request: SpawnRequest): number;
  /** Gives a child's status once, after it has ended. */
  reap(pid: number): ExitStatus | undefined;
  /** Says whether there was such a process. A negative `pid` is a group, and 0 is the caller's group. */
  kill(pid: number, signal: number): boolean;
  /** A signal that is handled waits for `takeSignal`, in place of its default action. */
  handle(signal: number, isHandled: boolean): void;
  takeSignal(): number | undefined;
  /** Notes that this shell has set a trap. A signal ends it without running the trap, so the run then warns. */
  noteTrap(): void;

  /**
   * Sets the caller's advisory lock on the file with this inode number, where 0 is none. Gives the highest that another
   * process holds.
   */
  lock(inode: number, level: number): number;

  /** Answers the call `id` once the condition holds. It replaces an earlier call on the same condition. */
  watch(id: number, condition: Condition): void;
  /** Runs the other processes until one of the conditions holds. */
  block(conditions: Condition[]): void;

  /** Once the run's first process has ended: how far off a timer may be, and still be waited for. */
  timeLeft(): number | undefined;
  /** Says that no timers but intervals are due in that time, and gives the longest of their periods. */
  onlyIntervals(periodMs: number): void;
}
