const fs = require("node:fs");
// The project's own version: a peer brings another into bench/node_modules.
const ivm = require("../../node_modules/isolated-vm");

const CHUNK_BYTES = 65_536;
const LARGE_BYTES_FD = 3;
const TIMEOUT = { timeout: 10_000 };

/** Only what the workloads use, each as one call out of the isolate. `$0` makes that call. */
const PRELUDE = `
  const console = { log: (...words) => $0(0, words.join(" ") + "\\n") };
  const fs = {
    readdirSync: (path) => $0(1, path),
    readFileSync: (path) => $0(2, path),
    writeFileSync(path, text) {
      if (text.length <= ${CHUNK_BYTES}) $0(3, path, text);
      else for (let at = 0; at < text.length; at += ${CHUNK_BYTES}) $0(8, text.slice(at, at + ${CHUNK_BYTES}));
    },
    statSync: () => ({ size: $0(8, "") }),
    async *createReadStream(path) {
      for (let chunk = $0(4, path); chunk.length > 0; chunk = $0(4, path)) yield chunk;
    },
  };
  const crypto = { createHash: () => ({ update: (bytes) => $0(5, bytes), digest: () => $0(6) }) };`;

const owners = new Map();
let lazyGlobals;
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
    (text) => {
      answer.largeSize += fs.writeSync(LARGE_BYTES_FD, text);
      return answer.largeSize;
    },
  ];
}

/** Each global that Node adds to the language is a getter, as a unit's would be. */
function newContext(own) {
  const context = own.isolate.createContextSync();
  if (!lazyGlobals) {
    const present = context.evalSync("Object.getOwnPropertyNames(globalThis).join()").split(",");
    const names = Object.getOwnPropertyNames(globalThis).filter((name) => !present.includes(name));
    const define = "Reflect.defineProperty(globalThis, name, { configurable: true, get: () => name, set() {} })";
    lazyGlobals = `for (const name of ${JSON.stringify(names)}) ${define}`;
  }
  own.globals ??= own.isolate.compileScriptSync(lazyGlobals);
  own.globals.runSync(context);
  return context;
}

module.exports = ({ id, code, owner }) => {
  if (!owners.has(owner)) owners.set(owner, { isolate: new ivm.Isolate({ memoryLimit: 128 }) });
  const own = owners.get(owner);
  const context = own.next ?? newContext(own);
  own.next = undefined;
  const answer = { stdout: "", written: {}, largeSize: 0, reads: [] };
  const calls = callsFor(answer);
  const prelude = /\b(?:console|fs)\./.test(code) ? PRELUDE : "";
  const callOut = new ivm.Callback((call, first, second) => calls[call](first, second));
  context.evalClosureSync(`${prelude} (async () => {${code}})().then((value) => $0(7, value))`, [callOut], TIMEOUT);
  context.release();
  setImmediate(() => (own.next ??= newContext(own)));
  return `${JSON.stringify([id, answer])}\n`;
};
