import { DefaultSerializer, deserialize } from "node:v8";
import type { Job, Question } from "./job.ts";

/** The wire between the host and a sandbox process: each message is its length, then its structured clone. */

export type ToSandbox =
  | { type: "run"; id: number; job: Job }
  | { type: "answer"; id: number; serial: number; answer: unknown }
  | { type: "cancel"; id: number }
  /** Drop what is kept between runs: for one runtime, or else for all. */
  | { type: "forget"; runtime?: string };

export type FromSandbox =
  /** The first message: the process is up, and this is what it finds itself able to do. */
  | { type: "started"; confinement: Confinement }
  /** The watchdog is awake. */
  | { type: "pulse" }
  /** The process has changed in size. `grown` has each run's part in that, as far as it can be told. */
  | { type: "memory"; resident: number; grown: [id: number, bytes: number][] }
  /** The run has held its thread for a while. */
  | { type: "slow"; id: number }
  /** The run waits for a timer or an answer, so its thread can take another. */
  | { type: "parked"; id: number }
  | { type: "ask"; id: number; serial: number; question: Question }
  /** What the run has printed since the last such message. All of it comes before the reply. */
  | { type: "output"; id: number; writes: Write[] }
  | { type: "reply"; id: number; reply: unknown }
  /** The watchdog's last words. `id` names the guilty run, where that is plain. */
  | { type: "dying"; cause: "TIMEOUT" | "MEMORY_LIMIT"; id?: number };

export type Write = [fd: 1 | 2, text: string];

export interface Confinement {
  emptyEnvironment: boolean;
  /** Node's permission model is on, and grants neither writes nor subprocesses. */
  permissionModel: boolean;
}

/** The sandbox process's end of the wire. */
export const WIRE_FD = 3;

/** How often a sandbox process with runs in it sends a pulse. */
export const PULSE_MS = 100;

const HEADER = Buffer.alloc(4);

export function encodeFrame(message: ToSandbox | FromSandbox): Buffer {
  const serializer = new DefaultSerializer();
  serializer.writeRawBytes(HEADER);
  serializer.writeHeader();
  serializer.writeValue(message);
  const frame = serializer.releaseBuffer();
  frame.writeUInt32LE(frame.length - HEADER.length);
  return frame;
}

/** Turns a stream's chunks into messages. `push` throws on a frame that is malformed or over `maxBytes`. */
export class FrameReader {
  maxBytes = Number.POSITIVE_INFINITY;
  readonly #onMessage: (message: unknown) => void;
  /** A frame, or the start of a header, that is not yet whole. */
  #partial: Buffer | undefined;
  #filled = 0;

  constructor(onMessage: (message: unknown) => void) {
    this.#onMessage = onMessage;
  }

  push(chunk: Buffer): void {
    let rest = chunk;
    while (rest.length > 0) {
      const partial = this.#partial;
      if (!partial) {
        rest = this.#begin(rest);
        continue;
      }
      const copied = rest.copy(partial, this.#filled);
      this.#filled += copied;
      rest = rest.subarray(copied);
      if (this.#filled < partial.length) return;
      this.#partial = undefined;
      this.#begin(partial);
    }
  }

  /** Takes the frame that `bytes` start with, or makes room for the rest of it. Gives what comes after it. */
  #begin(bytes: Buffer): Buffer {
    const length = HEADER.length + (bytes.length < HEADER.length ? 0 : bytes.readUInt32LE());
    if (length > this.maxBytes) throw new RangeError(`a message of ${length} bytes is too long`);
    if (length <= bytes.length) this.#onMessage(deserialize(bytes.subarray(HEADER.length, length)));
    else {
      this.#partial = Buffer.allocUnsafe(length);
      this.#filled = bytes.copy(this.#partial);
    }
    return bytes.subarray(length);
  }
}
