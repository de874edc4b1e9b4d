import type { Failure } from "./errors.ts";

export const MB = 1024 * 1024;

/** The most YAML that the host parses, in a policy or an agent's file. Much more would hold it for seconds. */
export const MAX_YAML_BYTES = 64 * 1024;

/** What one run may use. */
export interface Limits {
  /** The run's own execution and timers. Waiting for the queue, a query or a person does not count. */
  timeoutMs: number;
  /** Any one wait: for the queue, for a query or for a person. */
  waitMs: number;
  memoryMb: number;
  /** Bytes read at once. */
  readMb: number;
  /** Bytes held in written files, scratch space included. Unless set, it follows `memoryMb`. */
  writeMb: number;
  /** Bytes in copies of large files, which take no memory until they are committed. */
  copyMb: number;
  /** Files, folders and links made, changed or removed. */
  writeFiles: number;
  /** Standard output and standard error together. */
  outputMb: number;
  /** The run's value as JSON, and each argument to a host function. */
  resultMb: number;
  /** Any one source file. */
  codeMb: number;
  /** Calls to host functions and to `fetch`. */
  hostCalls: number;
  /** Processes at once, the first included. */
  processes: number;
  /** Refused calls, after which the run ends with `TOO_MANY_REFUSALS`. */
  refusals: number;
}

export const DEFAULT_LIMITS: Readonly<Limits> = {
  timeoutMs: 10_000,
  waitMs: 300_000,
  memoryMb: 256,
  readMb: 256,
  writeMb: 256,
  copyMb: 8_192,
  writeFiles: 250_000,
  outputMb: 16,
  resultMb: 16,
  codeMb: 16,
  hostCalls: 10_000,
  processes: 256,
  refusals: 1_000,
};

/** Every quota is refused in these words. */
export function overQuota(limits: Limits, name: keyof Limits, what: string): string {
  return `${what} exceeds the limit ${name} of ${limits[name]}. Do less in one run, or ask the host to raise the limit.`;
}

export function timedOut({ timeoutMs }: Limits): Failure {
  return { code: "TIMEOUT", message: `The run took longer than its limit of ${timeoutMs} ms.` };
}

export function outOfMemory({ memoryMb }: Limits): Failure {
  return { code: "MEMORY_LIMIT", message: `The run needed more memory than its limit of ${memoryMb} MB.` };
}

/** After this many refused prompts, the rest are refused without asking: a guest must not wear a person down. */
export const MAX_REFUSED_PROMPTS = 5;
