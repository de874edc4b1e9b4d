import type { ErrnoCode } from "../../../../protocol/file-errors.ts";
import type { WasmProgram } from "../../../../protocol/wasm-calls.ts";
import { host } from "../../../kernel.ts";
import type { Memory } from "../../../web/webassembly/types.ts";
import { instantiateShipped, WebAssembly } from "../../../web/webassembly.ts";
import {
  type Bytes,
  Exit,
  fromArray,
  type Process,
  type Stream,
  SystemError,
  systemError,
  toArray,
} from "../../system.ts";

/** WASI's numbers, which Emscripten shares. */
const ERRNO: Record<ErrnoCode, number> = {
  EACCES: 2,
  EBADF: 8,
  EBUSY: 10,
  EEXIST: 20,
  EFBIG: 22,
  EILSEQ: 25,
  EINVAL: 28,
  EIO: 29,
  EISDIR: 31,
  ELOOP: 32,
  EMFILE: 33,
  ENAMETOOLONG: 37,
  ENOENT: 44,
  ENOTDIR: 54,
  ENOTEMPTY: 55,
  ENOTSUP: 58,
  ENXIO: 60,
  EPERM: 63,
  EPIPE: 64,
  EROFS: 69,
  ESPIPE: 70,
};

const FIRST_WAIT_BYTES = 2 ** 24;

export type Imports = Record<string, (...args: never[]) => unknown>;

type Functions = Record<string, (...args: number[]) => number | undefined>;

/** What has been read from a pipe, which cannot be read again. */
class Recording {
  readonly stream: Stream;
  readonly chunks: Bytes[] = [];
  ended = false;
  #size = 0;

  constructor(stream: Stream) {
    this.stream = stream.share();
  }

  async extend(): Promise<void> {
    const wanted = Math.max(FIRST_WAIT_BYTES, 8 * this.#size);
    while (!this.ended && this.#size < wanted) {
      const chunk = await this.stream.read();
      if (chunk === undefined) this.ended = true;
      else this.chunks.push(chunk);
      this.#size += chunk?.length ?? 0;
    }
  }
}

/** An open file. A directory has no stream. */
export interface Descriptor {
  path: Bytes;
  stream?: Stream;
  unread?: Uint8Array;
}

/** One execution of a program: its memory, its descriptors, and the system calls that both programs make. */
export class System {
  readonly process: Process;
  readonly output: [fd: number, bytes: Bytes][] = [];
  /** How many chunks of each pipe it has taken. */
  readonly taken = new Map<Recording, number>();
  readonly #recordings: Map<Stream, Recording>;
  readonly #descriptors: (Descriptor | undefined)[];
  #memory!: Memory;

  constructor(process: Process, recordings: Map<Stream, Recording>) {
    this.process = process;
    this.#recordings = recordings;
    this.#descriptors = [
      { path: "/dev/stdin", stream: process.stdin.share() },
      { path: "/dev/stdout" },
      { path: "/dev/stderr" },
    ];
  }

  instantiate(program: WasmProgram, imports: Record<string, Imports>): Functions {
    const exports = instantiateShipped(program, imports);
    this.#memory = Object.values(exports).find((each) => each instanceof WebAssembly.Memory) as Memory;
    return exports as Functions;
  }

  /** Adds at least `bytes` to the memory, and gives their address. */
  grow(bytes: number): number {
    return this.#memory.grow(Math.ceil(bytes / 65_536)) * 65_536;
  }

  get size(): number {
    return this.#memory.buffer.byteLength;
  }

  get view(): DataView {
    return new DataView(this.#memory.buffer);
  }

  bytes(at: number, length?: number): Uint8Array {
    return new Uint8Array(this.#memory.buffer, at, length);
  }

  /** Without a length, it reads up to a NUL. */
  string(at: number, length = this.bytes(at).indexOf(0)): Bytes {
    return fromArray(this.bytes(at, length));
  }

  putString(at: number, bytes: Bytes): void {
    this.bytes(at).set(toArray(bytes));
  }

  put32(at: number, ...values: number[]): void {
    new Int32Array(this.#memory.buffer, at).set(values);
  }

  put64(at: number, ...values: number[]): void {
    new BigInt64Array(this.#memory.buffer, at, values.length).set(values.map((value) => BigInt(Math.floor(value))));
  }

  /** Writes C strings at `at`, and their addresses at `table`. */
  putStrings(table: number, at: number, strings: readonly Bytes[]): void {
    this.putString(at, strings.map((each) => `${each}\0`).join(""));
    strings.reduce((address, each, index) => {
      this.put32(table + 4 * index, address);
      return address + each.length + 1;
    }, at);
  }

  /** Gives a system call's result, or its error's number times `sign`. */
  call<Args extends unknown[]>(body: (...args: Args) => unknown, sign = 1): (...args: Args) => unknown {
    return (...args) => {
      try {
        return body(...args) ?? 0;
      } catch (thrown) {
        return sign * ERRNO[systemError(thrown).code];
      }
    };
  }

  add(descriptor: Descriptor): number {
    return this.#descriptors.push(descriptor) - 1;
  }

  descriptor(fd: number): Descriptor {
    const descriptor = this.#descriptors[fd];
    if (!descriptor) throw new SystemError("EBADF");
    return descriptor;
  }

  close(): void {
    for (const descriptor of this.#descriptors) descriptor?.stream?.close();
  }

  /** The calls of WASI that Emscripten uses too. */
  wasi() {
    const env = Array.from(this.process.env, ([name, value]) => `${name}=${value}`);
    return {
      environ_sizes_get: this.call((count: number, size: number) => this.putSizes(count, size, env)),
      environ_get: this.call((table: number, at: number) => this.putStrings(table, at, env)),
      random_get: this.call((at: number, length: number) => this.bytes(at).set(host("codec", "random", length))),
      fd_read: this.call((fd: number, vectors: number, count: number, size: number) => {
        const [target = new Uint8Array()] = this.#vectors(vectors, count);
        this.put32(size, this.#read(this.descriptor(fd), target));
      }),
      fd_write: this.call((fd: number, vectors: number, count: number, size: number) => {
        const bytes = this.#vectors(vectors, count).map(fromArray).join("");
        const last = this.output.at(-1);
        if (last?.[0] === fd && last[1].length < 65_536) last[1] += bytes;
        else this.output.push([fd, bytes]);
        this.put32(size, bytes.length);
      }),
      fd_close: this.call((fd: number) => {
        this.descriptor(fd).stream?.close();
        this.#descriptors[fd] = undefined;
      }),
      // Nothing is a terminal.
      fd_fdstat_get: this.call((_: number, at: number) => this.put32(at, 4, 0, -1, -1, -1, -1)),
      fd_seek: () => ERRNO.ESPIPE,
      proc_exit(status: number): never {
        throw new Exit(status);
      },
    };
  }

  putSizes(count: number, size: number, strings: readonly Bytes[]): void {
    this.put32(count, strings.length);
    this.put32(size, strings.join("").length + strings.length);
  }

  #vectors(at: number, count: number): Uint8Array[] {
    const { view } = this;
    const vector = (index: number) =>
      this.bytes(view.getUint32(at + 8 * index, true), view.getUint32(at + 8 * index + 4, true));
    return Array.from({ length: count }, (_, index) => vector(index)).filter(({ length }) => length > 0);
  }

  #read(descriptor: Descriptor, target: Uint8Array): number {
    if (!descriptor.stream) throw new SystemError("EISDIR");
    const unread = descriptor.unread?.length ? descriptor.unread : toArray(this.#nextChunk(descriptor.stream));
    target.set(unread.subarray(0, target.length));
    descriptor.unread = unread.subarray(target.length);
    return Math.min(unread.length, target.length);
  }

  #nextChunk(stream: Stream): Bytes {
    // Each start opens a file or a device anew, and neither makes it wait.
    if (stream.channel.kind !== "pipe" && stream !== this.process.stdin)
      return (stream.read() as Bytes | undefined) ?? "";
    const recording = this.#recordings.get(stream) ?? new Recording(stream);
    this.#recordings.set(stream, recording);
    const taken = this.taken.get(recording) ?? 0;
    if (taken >= recording.chunks.length && !recording.ended) throw recording;
    this.taken.set(recording, taken + 1);
    return recording.chunks[taken] ?? "";
  }
}

/**
 * WebAssembly cannot wait for a pipe. Both programs only read, so one that runs out of input is started again with
 * more of it, and its output is held until it exits. `readsStdin` saves the first such start.
 */
export async function execute(
  process: Process,
  readsStdin: boolean,
  main: (system: System) => unknown,
): Promise<number> {
  const recordings = new Map<Stream, Recording>();
  if (readsStdin) recordings.set(process.stdin, new Recording(process.stdin));
  await recordings.get(process.stdin)?.extend();
  for (;;) {
    const system = new System(process, recordings);
    const outcome = attempt(system, main);
    if (outcome instanceof Recording) {
      await outcome.extend();
      continue;
    }
    for (const [stream, recording] of recordings) {
      stream.unread(recording.chunks.slice(system.taken.get(recording)).join(""));
      stream.close();
    }
    for (const [fd, bytes] of system.output) await (fd === 1 ? process.stdout : process.stderr).write(bytes);
    return outcome;
  }
}

function attempt(system: System, main: (system: System) => unknown): number | Recording {
  try {
    return Number(main(system) ?? 0);
  } catch (thrown) {
    if (thrown instanceof Exit) return thrown.status;
    if (thrown instanceof Recording) return thrown;
    throw thrown;
  } finally {
    system.close();
  }
}
