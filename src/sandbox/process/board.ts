/**
 * Shared memory on which each worker posts what it is doing. A worker that is stuck in a guest can send no message,
 * but the watchdog can still read its row.
 */

const [RUN, DEADLINE, TURNS, PREPARING, RINGS, COLUMNS] = [0, 1, 2, 3, 4, 5];
const HEADER_BYTES = Float64Array.BYTES_PER_ELEMENT;

/** Milliseconds on a steady clock that all threads share. */
export function clock(): number {
  return process.uptime() * 1000;
}

export function createBoard(threads: number): SharedArrayBuffer {
  return new SharedArrayBuffer(HEADER_BYTES + threads * COLUMNS * Float64Array.BYTES_PER_ELEMENT);
}

/** A row that no other worker has. */
export function claimRow(board: SharedArrayBuffer): number {
  return Atomics.add(new Int32Array(board, 0, 1), 0, 1);
}

export function claimedRows(board: SharedArrayBuffer): number {
  return Atomics.load(new Int32Array(board, 0, 1), 0);
}

export class Row {
  readonly #cells: Float64Array;
  readonly #bell: Int32Array;

  constructor(board: SharedArrayBuffer, index: number) {
    this.#cells = new Float64Array(board, HEADER_BYTES + index * COLUMNS * Float64Array.BYTES_PER_ELEMENT, COLUMNS);
    this.#bell = new Int32Array(board, this.#cells.byteOffset + RINGS * Float64Array.BYTES_PER_ELEMENT, 1);
  }

  /** The run that executes, or that last did. */
  get run(): number {
    return this.#cells[RUN] as number;
  }

  /** When the run must be out of guest code, or 0 while it is. */
  get deadline(): number {
    return this.#cells[DEADLINE] as number;
  }

  /** Counts entries into guest code, so that a short one is noticed afterwards. */
  get turns(): number {
    return this.#cells[TURNS] as number;
  }

  /** The worker is making a context ahead of need. */
  get preparing(): boolean {
    return this.#cells[PREPARING] === 1;
  }

  set preparing(preparing: boolean) {
    this.#cells[PREPARING] = Number(preparing);
  }

  /** Counts the messages that have been posted to the worker, which may be waiting for one inside a guest's call. */
  get rings(): number {
    return Atomics.load(this.#bell, 0);
  }

  ring(): void {
    Atomics.add(this.#bell, 0, 1);
    Atomics.notify(this.#bell, 0);
  }

  /** Blocks until `rings` is no longer `heard`, for at most `ms`. */
  awaitRing(heard: number, ms: number): void {
    Atomics.wait(this.#bell, 0, heard, ms);
  }

  enter(run: number, deadline: number): void {
    this.#cells[RUN] = run;
    this.#cells[TURNS] = this.turns + 1;
    this.#cells[DEADLINE] = deadline;
  }

  leave(): void {
    this.#cells[DEADLINE] = 0;
  }
}
