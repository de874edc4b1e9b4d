/** What a worker measures of one attempt. */
export interface Measures {
  /** The processor time of the thread that ran the guest, with the files and modules that it asked for. */
  cpuMs: number;
  /** The most that the guest was seen to hold. It is sampled, so a short peak may be missed. */
  memoryMb: number;
  readBytes: number;
  writtenBytes: number;
}

/** What a piece of work cost, with all its attempts. */
export interface RunUsage extends Measures {
  /** From the call to its result, with any wait for a turn, a host function or a person. */
  wallMs: number;
  hostCalls: number;
}

export function noRunUsage(): RunUsage {
  return { wallMs: 0, cpuMs: 0, memoryMb: 0, readBytes: 0, writtenBytes: 0, hostCalls: 0 };
}

/** Memory is a peak. All else adds up. */
export function addRunUsage(total: RunUsage, more: Partial<RunUsage>): void {
  total.wallMs = rounded(total.wallMs + (more.wallMs ?? 0));
  total.cpuMs = rounded(total.cpuMs + (more.cpuMs ?? 0));
  total.memoryMb = rounded(Math.max(total.memoryMb, more.memoryMb ?? 0));
  total.readBytes += more.readBytes ?? 0;
  total.writtenBytes += more.writtenBytes ?? 0;
  total.hostCalls += more.hostCalls ?? 0;
}

export function rounded(amount: number): number {
  return Math.round(amount * 1000) / 1000;
}
