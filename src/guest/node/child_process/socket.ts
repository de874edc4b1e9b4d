import { Buffer } from "node:buffer";
import { Duplex } from "node:stream";
import type { Wait } from "../../kernel/loop.ts";
import { when } from "../../kernel/waits.ts";
import { host } from "../../kernel.ts";
import { Feed } from "../process/feed.ts";
import { callFailed } from "../process/signals.ts";
import { tight } from "../shared/bytes.ts";

/** The parent's end of a pipe to a child. */
export class Socket extends Duplex {
  /** Where Node keeps the descriptor, and so where another child's `stdio` finds it. */
  readonly _handle: { fd: number; feed: Feed; isLent: boolean };
  #room: Wait | undefined;

  constructor(fd: number, readable: boolean) {
    super({ readable, allowHalfOpen: false, decodeStrings: false } as object);
    this._handle = { fd, feed: new Feed(fd, this), isLent: false };
    if (readable) this.read(0);
  }

  override _read(): void {
    this._handle.feed.start();
  }

  override _write(chunk: string | Buffer, encoding: BufferEncoding, done: (error?: Error) => void): void {
    const { fd } = this._handle;
    const data =
      typeof chunk !== "string" ? tight(chunk) : encoding === "utf8" ? chunk : tight(Buffer.from(chunk, encoding));
    const outcome = host("process", "write", fd, data);
    if (outcome === "full") this.#room = when(["write", fd], done);
    else done(outcome === "broken" ? callFailed("write", "EPIPE", 32) : undefined);
  }

  override _final(done: () => void): void {
    host("process", "shutdown", this._handle.fd);
    done();
  }

  override _destroy(error: Error | null, done: (error: Error | null) => void): void {
    this._handle.feed.stop();
    this.#room?.cancel();
    host("process", "close", this._handle.fd);
    done(error);
  }

  ref(): this {
    this._handle.feed.ref(true);
    return this;
  }

  unref(): this {
    this._handle.feed.ref(false);
    return this;
  }

  /** Leaves what comes to another child, until the script reads again. */
  lend(): void {
    this._handle.isLent = true;
    this._handle.feed.stop();
    this.pause();
    Object.assign(Reflect.get(this, "_readableState") as object, { reading: false });
  }
}
