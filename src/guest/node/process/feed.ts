import { Buffer } from "node:buffer";
import type { Readable } from "node:stream";
import type { Wait } from "../../kernel/loop.ts";
import { when } from "../../kernel/waits.ts";
import { host } from "../../kernel.ts";

const CHUNK_BYTES = 65_536;

/** Fills a readable stream from a descriptor. */
export class Feed {
  readonly #fd: number;
  readonly #stream: Pick<Readable, "push">;
  #wait: Wait | undefined;
  #keepsAlive = true;

  constructor(fd: number, stream: Pick<Readable, "push">) {
    this.#fd = fd;
    this.#stream = stream;
  }

  /** Pushes the next chunk, once there is one. */
  start(): void {
    this.#wait ??= when(["read", this.#fd], () => this.#pull());
    this.#wait.ref(this.#keepsAlive);
  }

  stop(): void {
    this.#wait?.cancel();
    this.#wait = undefined;
  }

  /** Pushes what has come already, as far as the stream wants it. */
  flush(): void {
    while (this.#wait && this.#pull());
  }

  ref(keepsAlive: boolean): void {
    this.#keepsAlive = keepsAlive;
    this.#wait?.ref(keepsAlive);
  }

  /** Says whether there was anything. */
  #pull(): boolean {
    this.stop();
    const chunk = host("process", "read", this.#fd, CHUNK_BYTES);
    if (!chunk) this.start();
    else this.#stream.push(chunk.length > 0 ? Buffer.from(chunk.buffer) : null);
    return chunk !== null;
  }
}
