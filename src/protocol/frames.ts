import { DefaultSerializer, deserialize } from "node:v8";
import type { Job, Question, Reply } from "./job.ts";

/** The wire between the host and a sandbox process: each message is its length, then its structured clone or its JSON. */

export type ToSandbox =
  | { type: "run"; id: number; job: Job }
  | { type: "answer"; id: number; serial: number; answer: unknown }
  /** A guest that is still busy after `graceMs` is stopped by ending the process. */
  | { type: "cancel"; id: number; graceMs: number }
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

/** Bytes come only where they are not UTF-8 by themselves. */
export type Write = [fd: 1 | 2, data: string | Uint8Array];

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

/** The first byte of a structured clone. */
const CLONE_TAG = 0xff;
const MAX_JSON_LENGTH = 4096;

function isShortText(value: unknown): boolean {
  return typeof value === "string" && value.length < MAX_JSON_LENGTH;
}

function isShortJob({ program, input, stdin, mounts }: Job): boolean {
  const texts = [program.kind === "shipped" ? "" : program.source, input ?? "", stdin ?? ""];
  return mounts === undefined && texts.every(isShortText);
}

function isShortReply(reply: Reply | undefined): boolean {
  return reply?.bodies?.length === 0 && isShortText(reply.value ?? "");
}

/** JSON is the faster form for a message that holds no bytes and no long text, as those of a small run do. */
function isShortData(message: ToSandbox | FromSandbox): boolean {
  if (message.type === "run") return isShortJob(message.job);
  if (message.type === "reply") return isShortReply(message.reply as Reply);
  if (message.type === "answer") return isShortText(message.answer);
  if (message.type !== "ask") return false;
  const { question } = message;
  return question.kind === "volume" || (question.kind === "cell" && isShortReply(question.reply));
}

function decode(bytes: Buffer): unknown {
  return bytes[0] === CLONE_TAG ? deserialize(bytes) : JSON.parse(bytes.toString());
}

export function encodeFrame(message: ToSandbox | FromSandbox): Buffer {
  const frame = isShortData(message) ? asJson(message) : asClone(message);
  frame.writeUInt32LE(frame.length - HEADER.length);
  return frame;
}

/** Not from Node's pool of small buffers, all of which would be copied to another thread with it. */
function asJson(message: ToSandbox | FromSandbox): Buffer {
  const json = JSON.stringify(message);
  const frame = Buffer.allocUnsafeSlow(HEADER.length + Buffer.byteLength(json));
  frame.write(json, HEADER.length);
  return frame;
}

function asClone(message: ToSandbox | FromSandbox): Buffer {
  const serializer = new DefaultSerializer();
  serializer.writeRawBytes(HEADER);
  serializer.writeHeader();
  serializer.writeValue(message);
  return serializer.releaseBuffer();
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
    if (length <= bytes.length) this.#onMessage(decode(bytes.subarray(HEADER.length, length)));
    else {
      this.#partial = Buffer.allocUnsafe(length);
      this.#filled = bytes.copy(this.#partial);
    }
    return bytes.subarray(length);
  }
}
