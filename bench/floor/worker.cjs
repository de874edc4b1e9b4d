const fs = require("node:fs");
// The project's own version: a peer brings another into bench/node_modules.
const ivm = require("../../node_modules/isolated-vm");

const CHUNK_BYTES = 65_536;

/** Only what the workloads use, each as one call out of the isolate. `$0` makes that call. */
const PRELUDE = `
  const console = { log: (...words) => $0(0, words.join(" ") + "\\n") };
  const fs = {
    readdirSync: (path) => $0(1, path),
    readFileSync: (path) => $0(2, path),
    writeFileSync: (path, text) => $0(3, path, text),
    async *createReadStream(path) {
      for (let chunk = $0(4, path); chunk.length > 0; chunk = $0(4, path)) yield chunk;
    },
  };
  const crypto = { createHash: () => ({ update: (bytes) => $0(5, bytes), digest: () => $0(6) }) };`;

const owners = new Map();
const crypto = () => require("node:crypto");

function callsFor(answer) {
  let [fd, seen, hash] = [];
  return [
    (text) => {
      answer.stdout += text;
    },
    (path) => fs.readdirSync(path),
    (path) => {
      const bytes = fs.readFileSync(path);
      answer.reads.push([path, crypto().hash("sha256", bytes, "base64url")]);
      return bytes.toString();
    },
    (path, text) => {
      answer.written[path] = text;
    },
    (path) => {
      fd ??= fs.openSync(path);
      const chunk = Buffer.allocUnsafeSlow(CHUNK_BYTES);
      const length = fs.readSync(fd, chunk);
      seen ??= crypto().createHash("sha256");
      seen.update(chunk.subarray(0, length));
      if (length === 0) {
        fs.closeSync(fd);
        answer.reads.push([path, seen.digest("base64url")]);
      }
      return length === CHUNK_BYTES ? chunk : new Uint8Array(chunk.subarray(0, length));
    },
    (bytes) => {
      hash ??= crypto().createHash("sha256");
      hash.update(bytes);
    },
    () => hash.digest("hex"),
    (value) => {
      answer.value = value;
    },
  ];
}

module.exports = ({ id, code, owner }) => {
  if (!owners.has(owner)) owners.set(owner, { isolate: new ivm.Isolate({ memoryLimit: 128 }) });
  const own = owners.get(owner);
  const context = own.next ?? own.isolate.createContextSync();
  own.next = undefined;
  const answer = { stdout: "", written: {}, reads: [] };
  const calls = callsFor(answer);
  const prelude = /\b(?:console|fs)\./.test(code) ? PRELUDE : "";
  const callOut = new ivm.Callback((call, first, second) => calls[call](first, second));
  context.evalClosureSync(`${prelude} (async () => {${code}})().then((value) => $0(7, value))`, [callOut]);
  context.release();
  setImmediate(() => (own.next ??= own.isolate.createContextSync()));
  return `${JSON.stringify([id, answer])}\n`;
};
