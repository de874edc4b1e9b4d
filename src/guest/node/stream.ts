import EventEmitter from "node:events";
import "./stream/errors.ts";
import "./stream/construct.ts";
import Stream from "readable-stream/lib/stream.js";
import { load } from "../kernel.ts";
import { encodingOf } from "./buffer/encodings.ts";
import { errors } from "./shared/checks.ts";
import { keepNames } from "./shared/show.ts";

/**
 * readable-stream is the streams of Node 18. This adds what Node has gained since, and the web adapters it omits. What
 * cannot be changed from outside is in scripts/stream-patches.mjs.
 */

type Streams = typeof import("node:stream");

const { Readable, Writable, Duplex, setDefaultHighWaterMark, promises } = Stream as unknown as Streams;
const adapters = (): Units["node/stream/web-adapters"] => load("node/stream/web-adapters");

keepNames({ Stream, Readable, Writable, Duplex });
setDefaultHighWaterMark(false, 65_536);

for (const [Kind, name] of [
  [Readable, "Readable"],
  [Writable, "Writable"],
  [Duplex, "Duplex"],
] as const) {
  Object.assign(Kind, {
    toWeb: (stream: never, options?: never): unknown => adapters()[`toWeb${name}`](stream, options),
    fromWeb: (stream: never, options?: never): unknown => adapters()[`fromWeb${name}`](stream, options),
  });
}

const { pause, pipe, resume } = Readable.prototype;
const { end } = Writable.prototype;

Object.assign(Readable.prototype, {
  pause(this: InstanceType<Streams["Readable"]>) {
    return this.destroyed ? this : pause.call(this);
  },
  resume(this: InstanceType<Streams["Readable"]>) {
    return this.destroyed ? this : resume.call(this);
  },
  /** A chunk that the destination cannot take destroys it, and is not thrown at the source. */
  pipe(this: InstanceType<Streams["Readable"]>, destination: InstanceType<Streams["Writable"]>, options?: object) {
    const position = this.listenerCount("data");
    pipe.call(this, destination, options);
    const listener = this.rawListeners("data")[position] as ((chunk: unknown) => void) | undefined;
    if (!listener) return destination;
    const guarded = (chunk: unknown): void => {
      try {
        listener(chunk);
      } catch (error) {
        destination.destroy(error as Error);
      }
    };
    // As with `once`, `listener` lets the library remove it again.
    EventEmitter.prototype.on.call(this.off("data", listener), "data", Object.assign(guarded, { listener }));
    return destination;
  },
  async [Symbol.asyncDispose](this: InstanceType<Streams["Readable"]>): Promise<void> {
    await dispose(this, this.readableEnded);
  },
});
Object.assign(Writable.prototype, {
  /** The callback of a clean end is given `null`. */
  end(this: InstanceType<Streams["Writable"]>, ...args: unknown[]) {
    const withNull = (arg: unknown): unknown =>
      typeof arg === "function" ? (error: unknown) => arg(error ?? null) : arg;
    return Reflect.apply(end, this, args.map(withNull));
  },
  async [Symbol.asyncDispose](this: InstanceType<Streams["Writable"]>): Promise<void> {
    await dispose(this, this.writableFinished);
  },
});
// Only this `destroy` calls back the writes that still wait.
Object.assign(Duplex.prototype, { end: Writable.prototype.end, destroy: Writable.prototype.destroy });

/** A stream that is left unfinished is aborted. Only another error than that one is thrown. */
async function dispose(stream: InstanceType<Streams["Readable" | "Writable"]>, isFinished: boolean): Promise<void> {
  const abort = stream.destroyed || isFinished ? undefined : errors().aborted();
  await promises.finished(stream.destroy(abort)).catch((error) => {
    if (error !== abort && error?.code !== "ERR_STREAM_PREMATURE_CLOSE") throw error;
  });
}

// The library takes any text as a default encoding, and fails only at the first string.
for (const State of [Reflect.get(Readable, "ReadableState"), Reflect.get(Writable, "WritableState")]) {
  Object.defineProperty(State.prototype, "defaultEncoding", {
    set(this: object, value: unknown) {
      encodingOf(value);
      Object.defineProperty(this, "defaultEncoding", { value, writable: true, enumerable: true, configurable: true });
    },
  });
}

function duplexPair(options?: object): InstanceType<Streams["Duplex"]>[] {
  const blocked: ((() => void) | undefined)[] = [];
  const sides = [0, 1].map(
    (side): InstanceType<Streams["Duplex"]> =>
      new Duplex({
        ...options,
        read() {
          const resume = blocked[side];
          blocked[side] = undefined;
          resume?.();
        },
        write(chunk, _encoding, done) {
          blocked[1 - side] = done;
          sides[1 - side]?.push(chunk);
        },
        final(done) {
          sides[1 - side]?.once("end", done).push(null);
        },
      }),
  );
  return sides;
}

export default Object.assign(Stream, {
  duplexPair,
  _isUint8Array: ArrayBuffer.isView,
  _isArrayBufferView: ArrayBuffer.isView,
});
