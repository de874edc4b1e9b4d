import { spawnSync } from "node:child_process";
import { expect, test } from "vitest";
import { folder } from "../support/folders.ts";
import { setUp } from "../support/runtime.ts";
import { testOnNode24 } from "../support/versions.ts";

const FILE = `const fs = require("fs"), { Readable, Writable } = require("stream"), w = fs.createWriteStream("out");
  w.on("error", (error) => console.log(error.code)).on("close", () => console.log(fs.readFileSync("out", "utf8")));`;
const WRAP = `const seen = [], wrap = (out) => { const { write } = out;
  out.write = function (...args) { seen.push(String(args[0])); return write.apply(this, args); }; };
  process.on("exit", () => require("fs").writeSync(1, JSON.stringify(seen)));`;

const KINDS = {
  "writes keep their order while a stream opens": [
    `${FILE} w.on("open", () => { w.write("h,"); Readable.from(["a,", "b"]).pipe(w) })`,
    `${FILE} w.write("1,"); w.on("ready", () => { w.write("2,"); process.nextTick(() => w.end("3")) })`,
    `${FILE} w.write("1,"); w.on("open", async () => { w.write("2,"); await 0; w.write("3,"); await 0; w.end("4") })`,
    `${FILE} w.cork(); w.write("1,"); w.on("open", () => { w.write("2,"); w.uncork(); w.end("3") })`,
    `${FILE} w.on("open", () => { w.write("1,"); w.close(() => console.log("closed")) })`,
    `const w = new (require("stream").Writable)({ write(chunk, _, done) { console.log(String(chunk)); done() },
      construct(done) { setTimeout(() => { done(); w.write("2"); queueMicrotask(() => w.end("3")) }) } }); w.write("1")`,
  ],
  "the microtasks of an exit listener run, and nothing after them": [
    'process.on("exit", async () => { await 0; console.log(process.exitCode = 3) })',
    'process.on("exit", () => { queueMicrotask(() => console.log("microtask")); setImmediate(() => console.log("no")) })',
    'process.on("unhandledRejection", (why) => console.log(why)).on("exit", () => Promise.reject("seen"))',
    'process.on("exit", (code) => queueMicrotask(() => console.log(code, process.exitCode))); process.exitCode = 2',
    'process.on("exit", () => queueMicrotask(() => console.log("no"))); console.log(1); process.exit(0)',
  ],
  "closing a file handle waits for its writers": [
    'const w = file.createWriteStream(); w.write("a"); w.write("b"); w.end("c")',
    'const w = file.createWriteStream(); w.write("a"); w.write("b")',
    'const w = file.createWriteStream({ autoClose: false }); w.write("a"); w.end("b")',
    'file.writeFile(["a", "b", "c"])',
    'file.writeFile("a"); file.createReadStream()',
    "await file.createReadStream({ signal: AbortSignal.abort() }).toArray().catch((e) => console.log(e.name))",
  ].map(
    (write) => `const fs = require("fs"); fs.promises.open("out", "w+").then(async (file) => {
      ${write}; await file.close(); console.log(file.fd, fs.readFileSync("out", "utf8")) })`,
  ),
  "beforeExit fires again only after work of the loop": [
    'process.on("beforeExit", () => { console.log("b"); process.nextTick(() => console.log("t")) })',
    'process.on("beforeExit", async () => { await 0; process.nextTick(console.log, "t"); queueMicrotask(() => {}) })',
    'let n = 0; process.on("beforeExit", () => { console.log(n); process.nextTick(() => n++ < 2 && setImmediate(() => {})) })',
    'let n = 0; process.on("beforeExit", async () => { console.log(n); await 0; if (n++ < 2) require("fs").stat(".", () => {}) })',
    'process.on("beforeExit", (code) => { console.log(code); setTimeout(() => {}, 999).unref() }); process.exitCode = 2',
  ],
  "process.finalization calls back at the end": [
    `process.removeAllListeners("warning"); const { register, registerBeforeExit, unregister } = process.finalization;
      const say = ({ name }, event) => console.log(name, event); globalThis.held = [{ name: "a" }, { name: "b" }, { name: "c" }];
      register(held[0], say); registerBeforeExit(held[1], say); register(held[2], say); unregister(held[2]);
      try { register(1, say) } catch (error) { console.log(error.code) }`,
  ],
  "a wrapper of write sees each write once": [
    `${WRAP} wrap(process.stdout); console.log("x")`,
    `${WRAP} wrap(process.stderr); console.error("x"); console.warn({ a: 1 }); console.log("y")`,
    `${WRAP} wrap(process.stdout); wrap(process.stdout); process.stdout.write(Buffer.from("a")); console.log("x")`,
    `${WRAP} wrap(process.stdout); process.stdout.on("drain", () => {}); process.stdout.write("a", "utf8", () => console.log("b"))`,
    `const write = process.stdout.write.bind(process.stdout); process.stdout.write = (text, ...rest) => write("> " + text, ...rest);
      console.log("x"); process.stdout.write = write; console.log("y")`,
    `const { write } = process.stdout; process.stdout.write = () => true; console.log("x"); process.stdout.write = write; console.log("y")`,
  ],
  "standard output cannot be closed": [
    'process.stdout.destroy(); console.log("x")',
    'process.stderr.on("error", () => console.log("e")).on("close", () => console.log("c")).destroy(new Error()); console.error("x")',
  ],
  "a strict node fails on a rejection that a listener hears": [
    `const code = 'process.on("unhandledRejection", () => {}); Promise.reject(new Error())';
      console.log(require("child_process").spawnSync(process.execPath, ["--unhandled-rejections=strict", "-e", code]).status)`,
  ],
  "printing changes nothing": [
    "const m = new Map([[1, 2], [3, 4]]); for (const key of m.keys()) console.log(key, m.values(), m)",
    "const it = new Set([1, 2]).keys(); console.log(it); for (const item of it) console.log(item, it)",
    "const s = new Set([1]), it = s.values(); console.log(it); s.add(2); console.log([...it])",
    "const s = new Set([1, 2]), it = s[Symbol.iterator](); it.next(); require('util').inspect(it); s.add(3); console.log([...it])",
    "const m = new Map([[1, 2], [3, 4]]), it = m.entries(); it.next(); console.table(it); m.delete(3); m.set(5, 6); console.log([...it])",
    "const g = (function* () { yield 1 })(), it = [1].values(); console.log(g, it, 'a'.matchAll(/a/g)); console.log([...g, ...it])",
    "let n = 0; const p = new Proxy({ a: 1 }, { get: () => n++, ownKeys: () => [] }); console.log(p, { get b() { n++ } }); console.log(n)",
    `const { proxy, revoke } = Proxy.revocable({ a: 1 }, { get: () => console.log("trap") }), { isProxy } = require("util").types;
      console.log(proxy, isProxy(proxy)); revoke(); console.log([proxy], isProxy(proxy)); console.log("%o", proxy)`,
    'console.log(String(Proxy), String(Proxy.revocable), String(Set.prototype.keys), require("util").types.isProxy(process.env))',
  ],
};

testOnNode24("a top-level await that never settles fails a script that has set its status to 0", async () => {
  const { runtime } = await setUp();
  const code = `process.exitCode = 0; process.on("exit", (code) => console.log(code, process.exitCode));
    await new Promise(() => {})`;
  const node = spawnSync(process.execPath, ["-e", code], { env: {}, encoding: "utf8" });
  expect(await runtime.run({ code })).toMatchObject({ ok: false, stdout: node.stdout, exitCode: node.status });
});

testOnNode24.each(Object.entries(KINDS))("no silent difference from Node: %s", async (_kind, scripts) => {
  const { runtime } = await setUp();
  for (const code of scripts) {
    const node = spawnSync(process.execPath, ["-e", code], { cwd: folder({}), env: {}, encoding: "utf8" });
    const { stdout, stderr, exitCode } = await runtime.run({ code });
    expect.soft(node.stdout, code).not.toBe("");
    expect.soft([stdout, stderr, exitCode], code).toEqual([node.stdout, node.stderr, node.status]);
  }
});

test.each([
  "for (const item of it) console.log(item, it)",
  "for (const item of it) { set.delete(item); console.table(it); await null }",
  "for (const item of it) console.log(it); process.exit(0)",
  "const doubled = it.map((item) => item * 2); console.log(it); console.log(doubled.toArray())",
  "for (const item of it) { console.log(it); for (let i = 0; i < 500; i++) console.log(set.keys()) }",
])("a run fails if printing an iterator took items from what was reading it: %s", async (reading) => {
  const { runtime } = await setUp();
  const code = `const set = new Set([1, 2, 3]), it = set.values(); ${reading}`;
  const failed = { ok: false, error: { message: expect.stringContaining("Printing an iterator") } };
  expect(await runtime.run({ code })).toMatchObject(failed);
  expect(await runtime.interpreter().run({ code })).toMatchObject(failed);
});
