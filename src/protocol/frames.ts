import { DefaultSerializer, deserialize } from "node:v8";
import type { Job, Question } from "./job.ts";

/** The wire between the host and a sandbox process: each message is its length, then its structured clone. */

export type ToSandbox =
  | { type: "run"; id: number; job: Job }
  | { type: "answer"; id: number; serial: number; answer: unknown }
  | { type: "cancel"; id: number };

export type FromSandbox =
  /** The first message: the process is up, and this is what it finds itself able to do. */
  | { type: "started"; confinement: Confinement }
  /** The watchdog is awake. */
  | { type: "pulse" }
  /** The run waits for a timer or an answer, so its thread can take another. */
  | { type: "parked"; id: number }
  | { type: "ask"; id: number; serial: number; question: Question }
  | { type: "reply"; id: number; reply: unknown }
  /** The watchdog's last words. `id` names the guilty run, where that is plain. */
  | { type: "dying"; cause: "TIMEOUT" | "MEMORY_LIMIT"; id?: number };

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
  #chunks: Buffer[] = [];
  #held = 0;
  #needed = HEADER.length;

  constructor(onMessage: (message: unknown) => void) {
    this.#onMessage = onMessage;
  }

  push(chunk: Buffer): void {
    this.#chunks.push(chunk);
    this.#held += chunk.length;
    if (this.#held < this.#needed) return;
    let rest = this.#chunks.length === 1 ? chunk : Buffer.concat(this.#chunks);
    for (;;) {
      this.#needed = HEADER.length + (rest.length < HEADER.length ? 0 : rest.readUInt32LE());
      if (this.#needed > this.maxBytes) throw new RangeError(`a message of ${this.#needed} bytes is too long`);
      if (rest.length < this.#needed) break;
      this.#onMessage(deserialize(rest.subarray(HEADER.length, this.#needed)));
      rest = rest.subarray(this.#needed);
    }
    this.#chunks = rest.length === 0 ? [] : [rest];
    this.#held = rest.length;
  }
}
