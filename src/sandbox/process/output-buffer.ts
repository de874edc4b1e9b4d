import { isUtf8 } from "node:buffer";
import type { Write } from "../../protocol/frames.ts";
import { asBuffer } from "../../util/bytes.ts";

/**
 * Shared memory through which one worker's output reaches the main thread. Printing costs a copy and no message, and
 * what a guest printed can be read while its worker is stuck. It holds bytes, in pieces: the writes in a row of one run
 * to one stream are one piece. The worker only appends. Once it is full, the worker waits for the reader to empty it.
 */

const TEXT_BYTES = 256 * 1024;
const MAX_PIECES = 4096;
const [COUNT, FULL, HEADER_CELLS] = [0, 1, 2];
const [RUN, FD, END, PIECE_CELLS] = [0, 1, 2, 3];
const CELLS = HEADER_CELLS + MAX_PIECES * PIECE_CELLS;
const MAX_BYTES_PER_UNIT = 3;

const cellOf = (piece: number, field: number): number => HEADER_CELLS + piece * PIECE_CELLS + field;

export function createOutputBuffer(): SharedArrayBuffer {
  return new SharedArrayBuffer(CELLS * Uint32Array.BYTES_PER_ELEMENT + TEXT_BYTES);
}

function viewsOf(buffer: SharedArrayBuffer): [cells: Int32Array, text: Buffer] {
  const cells = new Int32Array(buffer, 0, CELLS);
  return [cells, Buffer.from(buffer, cells.byteLength)];
}

export class OutputWriter {
  readonly #cells: Int32Array;
  readonly #text: Buffer;
  readonly #askForReader: () => void;
  #end = 0;

  constructor(buffer: SharedArrayBuffer, askForReader: () => void) {
    [this.#cells, this.#text] = viewsOf(buffer);
    this.#askForReader = askForReader;
  }

  write(run: number, fd: 1 | 2, data: string | Uint8Array): void {
    for (let rest = data; rest.length > 0; ) {
      if (this.#cells[COUNT] === MAX_PIECES || this.#end === TEXT_BYTES) this.#awaitRoom();
      if (typeof rest === "string" && this.#end + rest.length * MAX_BYTES_PER_UNIT <= TEXT_BYTES) {
        this.#publish(run, fd, this.#text.write(rest, this.#end));
        return;
      }
      const bytes = asBuffer(rest);
      const length = bytes.copy(this.#text, this.#end);
      this.#publish(run, fd, length);
      rest = bytes.subarray(length);
    }
  }

  #publish(run: number, fd: number, length: number): void {
    const cells = this.#cells;
    const count = cells[COUNT] as number;
    this.#end += length;
    if (count > 0 && cells[cellOf(count - 1, RUN)] === run && cells[cellOf(count - 1, FD)] === fd) {
      Atomics.store(cells, cellOf(count - 1, END), this.#end);
    } else {
      cells[cellOf(count, RUN)] = run;
      cells[cellOf(count, FD)] = fd;
      cells[cellOf(count, END)] = this.#end;
      Atomics.store(cells, COUNT, count + 1);
    }
  }

  #awaitRoom(): void {
    Atomics.store(this.#cells, FULL, 1);
    this.#askForReader();
    while (Atomics.load(this.#cells, FULL) === 1) Atomics.wait(this.#cells, FULL, 1);
    this.#end = 0;
  }
}

export class OutputReader {
  readonly #cells: Int32Array;
  readonly #text: Buffer;
  /** The last piece that was read. It may have grown since. */
  #piece = 0;
  #start = 0;

  constructor(buffer: SharedArrayBuffer) {
    [this.#cells, this.#text] = viewsOf(buffer);
  }

  /** What has been written since the last call, by run. */
  take(): Map<number, Write[]> {
    const cells = this.#cells;
    const isFull = Atomics.load(cells, FULL) === 1;
    const count = Atomics.load(cells, COUNT);
    const taken = new Map<number, Write[]>();
    for (let piece = this.#piece; piece < count; piece++) {
      const end = Atomics.load(cells, cellOf(piece, END));
      this.#piece = piece;
      if (end === this.#start) continue;
      const run = cells[cellOf(piece, RUN)] as number;
      const writes = taken.get(run) ?? [];
      const bytes = this.#text.subarray(this.#start, end);
      writes.push([cells[cellOf(piece, FD)] as 1 | 2, isUtf8(bytes) ? bytes.toString() : new Uint8Array(bytes)]);
      taken.set(run, writes);
      this.#start = end;
    }
    if (isFull) this.#empty();
    return taken;
  }

  #empty(): void {
    this.#piece = 0;
    this.#start = 0;
    Atomics.store(this.#cells, COUNT, 0);
    Atomics.store(this.#cells, FULL, 0);
    Atomics.notify(this.#cells, FULL);
  }
}
