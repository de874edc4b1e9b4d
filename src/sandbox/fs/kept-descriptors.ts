const FIRST_DESCRIPTOR = 17;

export interface Suspended {
  path: string;
  flags: number;
  position: number;
}

/** The files that an interpreter's earlier cells left open. Each cell has a view of its own, and opens them again in it. */
export class KeptDescriptors {
  next = FIRST_DESCRIPTOR;
  readonly suspended = new Map<number, Suspended>();
}
