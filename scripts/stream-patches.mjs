// readable-stream is the streams of Node 18. These are the faults of it that Node 24 lacks, and that lie where
// src/guest/node/stream.ts cannot reach. Each has a case in test/builtins/streams.test.ts.
import fs from "node:fs";
import path from "node:path";

/** By file, each text and what takes its place. `$&` stands for the text itself. */
const PATCHES = {
  "end-of-stream.js": [
    // A stream that has been ended is not finished while it is still writing.
    ["(writableFinished || isWritable(stream) === false)", "$& && !wState?.pendingcb"],
  ],
  "pipeline.js": [
    // To a closed stream, the data would be lost, or the pipeline would never end.
    [
      "    if (isNodeStream(stream)) {\n      if (end) {",
      `    if (isNodeStream(stream)) {
      const target = streams[i + 1];
      if (target?.destroyed || target?.closed) throw new (require("../../ours/errors").codes.ERR_STREAM_UNABLE_TO_PIPE)();
      if (end) {`,
    ],
    // The pipeline counts its streams as they finish. To count an error too would call back with streams still open.
    ["'ERR_STREAM_PREMATURE_CLOSE') {\n          finish(err)", "'ERR_STREAM_PREMATURE_CLOSE') {\n finish(err, true)"],
    ["finish(new ERR_STREAM_PREMATURE_CLOSE())", "finish(new ERR_STREAM_PREMATURE_CLOSE(), true)"],
    [
      "function finish(err) {\n    finishImpl(err, --finishCount === 0)",
      "function finish(err, isUncounted) {\n finishImpl(err, isUncounted !== true && --finishCount === 0)",
    ],
    // An AbortError has the signal's reason as its cause, and a later error replaces it.
    ["finishImpl(new AbortError())", "finishImpl(new AbortError(undefined, { cause: outerSignal?.reason }))"],
    ["(!error || error.code ===", "(!error || error.name === 'AbortError' || error.code ==="],
  ],
  "transform.js": [
    // Once its output has ended, no read will come to ask for more.
    ["    if (\n      wState.ended ||", "    if (rState.ended) require('../shims/process').nextTick(callback); else$&"],
  ],
  "writable.js": [
    // A chunk that `_write` finishes at once leaves the buffer empty, so the writer need not wait for `drain`.
    ["  if (!ret) state.needDrain = true\n", ""],
    [
      "  return ret && !state.errored",
      "  const hasRoom = ret || state.length === 0; state.needDrain ||= !hasRoom; return hasRoom && !state.errored",
    ],
  ],
  "from.js": [
    // The option `destroy` must run first: `Duplex.from` uses it to wake a generator, which cannot close while it waits.
    [
      "readable._destroy = function (error, cb) {",
      `const given = readable._destroy;
      readable._destroy = (error, cb) => given.call(readable, error, (failure) => closeIterator(failure || error, cb));
      function closeIterator(error, cb) {`,
    ],
  ],
  "duplexify.js": [
    // That `destroy` must wake a generator that waits for its next chunk.
    ["      ac.abort()\n", "      ac.abort(err); resolve?.({ done: true, cb() {} }); resolve = null\n"],
  ],
};

export const patchStreams = {
  name: "patch-streams",
  setup(build) {
    build.onLoad({ filter: /readable-stream[\\/]lib[\\/]internal[\\/]streams[\\/]/ }, ({ path: file }) => {
      let contents = fs.readFileSync(file, "utf8");
      for (const [text, replacement] of PATCHES[path.basename(file)] ?? []) {
        if (contents.split(text).length !== 2) throw new Error(`${file} must hold this text once: ${text}`);
        contents = contents.replace(text, replacement);
      }
      return { contents };
    });
  },
};
