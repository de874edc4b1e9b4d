import type { Bytes } from "./bytes.ts";
import { Killed, SIGPIPE, SystemError } from "./errors.ts";

/** What a descriptor leads to. For a file, `handle` is the workbench's descriptor, or its path if none is open. */
export interface Channel {
  readonly kind: "file" | "pipe" | "device";
  readonly handle?: number | string;
  /** All of a here-document that bash would keep in a file, which /dev/stdin reads from its start. */
  readonly document?: Bytes;
  /** Its number, if the worker keeps it. Another process can then share it. */
  readonly descriptor?: number;
  /** The next chunk, which is never empty, or `undefined` at the end. */
  read?(): Bytes | undefined | Promise<Bytes | undefined>;
  write?(bytes: Bytes): void | Promise<void>;
  /** Moves the position of a file back. */
  rewind?(length: number): void;
  close?(): void;
}

/** An open file, pipe or device. Processes share it, as they share a file description, until the last one closes it. */
export class Stream {
  readonly channel: Channel;
  #unread: Bytes = "";
  #holders = 1;

  constructor(channel: Channel) {
    this.channel = channel;
  }

  /** Holds `bytes` and has no writer. It is a pipe, unless `channel` says otherwise. */
  static of(bytes: Bytes, channel?: Partial<Channel>): Stream {
    const stream = new Stream({ kind: "pipe", read: () => undefined, ...channel });
    stream.unread(bytes);
    return stream;
  }

  /** A pipe that hands whatever is written to `take`. */
  static to(take: (bytes: Bytes) => void): Stream {
    return new Stream({ kind: "pipe", write: take });
  }

  /**
   * Takes all of `bytes` at once. Awaiting it waits for a slow reader, so a loop must await now and then. The promise
   * never rejects. A write to a file is a call out of the isolate: gather lines first.
   */
  write(bytes: Bytes): void | Promise<void> {
    if (!this.channel.write) throw new SystemError("EBADF");
    if (bytes !== "") return this.channel.write(bytes);
  }

  /** The next chunk, or `undefined` at the end. */
  read(): Bytes | undefined | Promise<Bytes | undefined> {
    if (!this.channel.read) throw new SystemError("EBADF");
    const held = this.#unread;
    this.#unread = "";
    return held || this.channel.read();
  }

  /** Leaves `bytes` for the next reader. */
  unread(bytes: Bytes): void {
    this.#unread = bytes + this.#unread;
  }

  /** Gives a file back what was read ahead, so that another process can go on from the right place. */
  rewind(): void {
    if (!this.channel.rewind || !this.hasUnread) return;
    this.channel.rewind(this.#unread.length);
    this.#unread = "";
  }

  get hasUnread(): boolean {
    return this.#unread !== "";
  }

  async readAll(): Promise<Bytes> {
    let all = "";
    for (let chunk = await this.read(); chunk !== undefined; chunk = await this.read()) all += chunk;
    return all;
  }

  /** One line with its delimiter, which only the last can lack, or `undefined` at the end. */
  async readLine(delimiter = "\n"): Promise<Bytes | undefined> {
    return this.#readThrough((chunk) => chunk.indexOf(delimiter));
  }

  /** As `readLine`, but as many whole lines as are at hand. */
  async readBlock(delimiter = "\n"): Promise<Bytes | undefined> {
    return this.#readThrough((chunk) => chunk.lastIndexOf(delimiter));
  }

  /** The next `length` bytes, a chunk at a time. It leaves the rest for the next reader. */
  async *chunks(length: number): AsyncGenerator<Bytes> {
    for (let left = length; left > 0; ) {
      const chunk = await this.read();
      if (chunk === undefined) return;
      this.unread(chunk.slice(left));
      yield chunk.slice(0, left);
      left -= chunk.length;
    }
  }

  /** All the lines, without their delimiters, a batch at a time. */
  async *lines(delimiter = "\n"): AsyncGenerator<Bytes[]> {
    for (let block = await this.readBlock(delimiter); block; block = await this.readBlock(delimiter)) {
      yield splitLines(block, delimiter);
    }
  }

  /** Adds a holder, who must close it too. */
  share(): this {
    this.#holders++;
    return this;
  }

  get isClosed(): boolean {
    return this.#holders === 0;
  }

  close(): void {
    if (--this.#holders === 0) this.channel.close?.();
  }

  [Symbol.dispose](): void {
    this.close();
  }

  async #readThrough(findEnd: (chunk: Bytes) => number): Promise<Bytes | undefined> {
    let start = "";
    for (let chunk = await this.read(); chunk !== undefined; chunk = await this.read()) {
      const end = findEnd(chunk) + 1;
      if (end > 0) {
        this.unread(chunk.slice(end));
        return start + chunk.slice(0, end);
      }
      start += chunk;
    }
    return start || undefined;
  }
}

export function splitLines(bytes: Bytes, delimiter = "\n"): Bytes[] {
  const lines = bytes.split(delimiter);
  if (lines.at(-1) === "") lines.pop();
  return lines;
}

/** As on Linux. */
export const PIPE_BYTES = 65_536;
const LATE_MS = 100;

export function pipe(): [reader: Stream, writer: Stream] {
  let held = "";
  let readerLeftAt: number | undefined;
  let hasWriter = true;
  let change: PromiseWithResolvers<void> | undefined;
  const nextChange = (): Promise<void> => {
    change ??= Promise.withResolvers();
    return change.promise;
  };
  const announce = (): void => {
    change?.resolve();
    change = undefined;
  };
  const reader = new Stream({
    kind: "pipe",
    async read() {
      while (held === "" && hasWriter) await nextChange();
      const chunk = held;
      held = "";
      announce();
      return chunk || undefined;
    },
    close() {
      readerLeftAt = Date.now();
      announce();
    },
  });
  let sinceClose = 0;
  const writer = new Stream({
    kind: "pipe",
    write(bytes) {
      if (readerLeftAt !== undefined) {
        // A real program has usually written a short output before its reader leaves, so only a long or late one kills it.
        sinceClose += bytes.length;
        if (sinceClose > PIPE_BYTES || Date.now() > readerLeftAt + LATE_MS) throw new Killed(SIGPIPE);
        return undefined;
      }
      held += bytes;
      announce();
      return held.length >= PIPE_BYTES ? nextChange() : undefined;
    },
    close() {
      hasWriter = false;
      announce();
    },
  });
  return [reader, writer];
}
