import type { CodecCalls } from "./codec-calls.ts";
import type { FileCalls } from "./file-calls.ts";
import type { GitCalls } from "./git-calls.ts";
import type { ModuleCalls } from "./module-calls.ts";
import type { ProcessCalls } from "./process-calls.ts";
import type { PythonCalls } from "./python-calls.ts";
import type { VmCalls } from "./vm-calls.ts";
import type { WasmCalls } from "./wasm-calls.ts";

/**
 * The whole boundary of the isolate: every synchronous call that a guest can make. Arguments and results are copied.
 * The types say what our guest code sends; a hostile guest sends anything, so each service checks what it gets.
 */
export interface Services {
  run: RunCalls;
  process: ProcessCalls;
  fs: FileCalls;
  module: ModuleCalls;
  codec: CodecCalls;
  wasm: WasmCalls;
  vm: VmCalls;
  python: PythonCalls;
  git: GitCalls;
}

/** What a process starts with. */
export interface Setting {
  argv: string[];
  env: Record<string, string>;
  functions: string[];
  memoryMb: number;
  pid: number;
  ppid: number;
  cwd: string;
  umask: number;
}

export interface RunCalls {
  /** Evaluates one of our guest modules, to the function that defines it. */
  unit(name: string): unknown;
  /** False if the reader has gone. A process that fills a pipe gets no further turn until there is room. */
  write(fd: number, data: string | Uint8Array): boolean;
  /** Whole milliseconds since the process began: guests get no finer clock. */
  now(): number;
  setting(): Setting;
  /** Calls host functions, each with JSON text. An answer comes later, under its id. */
  calls(ids: number[], names: string[], inputs: string[]): void;
  /** Says that the script has been given this call's failure. A run does not succeed if an effect failed unheard. */
  heardFailure(id: number): void;
  /** Whether the policy calls a POST to this URL a query. The host decides that again. */
  isQuery(url: string): boolean;
  /** The run's value, as JSON text. */
  value(json: string): void;
  /** Ends the process at once. It does not return. */
  exit(code: number): void;
  /** Ends the process with an uncaught error. It does not return. */
  fail(message: string, stack: string, status: number): void;
}

/** How an error crosses into the isolate: a thrown one would carry the worker's stack. */
export interface ThrownAcross {
  thrown: { name: string; message: string; code?: string; stack?: string };
}

/** What the kernel answers after a turn, unless it is the milliseconds until the next timer. */
export const TURN = { again: 0, waiting: -1, done: -2 } as const;
