import { expectAsNode } from "../support/as-node.ts";
import { testOnNode24 } from "../support/versions.ts";

const PRELUDE = `const fs = require("fs"), zlib = require("zlib"), { once } = require("events"), { spawn } = require("child_process");
  const { compose, Duplex, PassThrough, Readable, Transform, Writable } = require("stream");
  const { finished, pipeline } = require("stream/promises"), sleep = require("timers/promises").setTimeout;
  const slowly = (into) => ({ objectMode: true, highWaterMark: 1, read() {}, write: (item, _, done) => setImmediate(() => (into.push(item), done())) });
  const sink = (into = []) => new Writable(slowly(into));
  fs.writeFileSync("in", "x".repeat(3e5))`;

const KINDS = {
  "finished waits for the last write": [
    `const w = fs.createWriteStream("out", { autoClose: false }); w.end("a"); await finished(w); return fs.readFileSync("out", "utf8")`,
    "const all = [], w = new Writable({ ...slowly(all), emitClose: false }); await finished(w.end(1)); return all.length",
    "const all = [], w = new Duplex(slowly(all)); await finished(w.end(1), { readable: false }); return all.length",
  ],
  "a pipeline refuses a stream that is used up": [
    "const w = sink(); await pipeline([1], w); await pipeline(Readable.from([2]), w)",
    "const through = new PassThrough(); for (const text of 'ab') await pipeline(Readable.from(text), through, sink())",
    "const gzip = zlib.createGzip(); for (const name of 'ab') await pipeline(fs.createReadStream('in'), gzip, fs.createWriteStream(name))",
  ],
  "a pipeline fails with the cause, once its streams have closed": [
    "const w = fs.createWriteStream('out'); return pipeline(fs.createReadStream('none'), w).catch((error) => [error.code, w.closed])",
    "const w = fs.createWriteStream('out'); return pipeline(fs.createReadStream('in'), zlib.createGunzip(), w).catch((error) => [error.code, w.closed])",
    "return pipeline(new PassThrough(), sink(), { signal: AbortSignal.abort('why') }).catch((error) => error.cause)",
    "await pipeline(fs.createReadStream('none'), compose(async function* (all) { try { yield* all } finally { console.log('end') } }), sink()).finally(() => sleep(1))",
  ],
  "a transform can end its output early": [
    `const all = [], head = new Transform({ objectMode: true, transform(n, _, done) { if (n < 20) this.push(n); if (n === 19) this.push(null); done() } });
    await pipeline(Readable.from(Array(100).keys()), head, sink(all)); return all.length`,
  ],
  "a write that is done at once asks for no pause": [
    "return new Writable({ highWaterMark: 1, write: (_chunk, _encoding, done) => done() }).write('ab')",
  ],
  "a child closes after its output has been read": [
    "const child = spawn('cat', ['in']); for await (const _ of child.stdout); return once(child, 'close')",
  ],
};

testOnNode24.each(Object.entries(KINDS))("no silent difference from Node: %s", (_kind, cases) =>
  expectAsNode(cases, PRELUDE),
);
