import Stream from "readable-stream/lib/stream.js";
import { load } from "../kernel.ts";

/** readable-stream is the streams of Node 18. This adds what Node has gained since, and the web adapters it omits. */

type Streams = typeof import("node:stream");

const { Readable, Writable, Duplex, setDefaultHighWaterMark, promises } = Stream as unknown as Streams;
const adapters = (): typeof import("../lib/web-adapters.ts") => load("lib/web-adapters");

setDefaultHighWaterMark(false, 65_536);

for (const [Kind, name] of [
  [Readable, "Readable"],
  [Writable, "Writable"],
  [Duplex, "Duplex"],
] as const) {
  Object.assign(Kind, {
    toWeb: (stream: never): unknown => adapters()[`toWeb${name}`](stream),
    fromWeb: (stream: never, options?: never): unknown => adapters()[`fromWeb${name}`](stream, options),
  });
}

Object.assign(Readable.prototype, {
  async [Symbol.asyncDispose](this: InstanceType<Streams["Readable"]>): Promise<void> {
    await promises.finished(this.destroy()).catch(() => {});
  },
});
Object.assign(Writable.prototype, { [Symbol.asyncDispose]: Readable.prototype[Symbol.asyncDispose] });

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

export default Object.assign(Stream, { duplexPair, _isUint8Array: ArrayBuffer.isView });
