import * as fc from "fast-check";
import { expect, test } from "vitest";
import { encodeFrame, FrameReader } from "../../src/protocol/frames.ts";

test("messages arrive whole and in order, however the stream is cut", async () => {
  const cuts = fc.array(fc.integer({ min: 1, max: 40 }), { minLength: 1 });
  await fc.assert(
    fc.property(fc.array(fc.string()), cuts, (texts, sizes) => {
      const sent = texts.map((reply, id) => ({ type: "reply", id, reply }));
      const stream = Buffer.concat(sent.map(encodeFrame));
      const received = [];
      const reader = new FrameReader((message) => received.push(message));
      for (let at = 0, n = 0; at < stream.length; n++) {
        const size = sizes[n % sizes.length];
        reader.push(stream.subarray(at, at + size));
        at += size;
      }
      expect(received).toEqual(sent);
    }),
    { seed: 1 },
  );
});
