import fs from "node:fs";
import { expect, test } from "vitest";
import { skipInstruction } from "../../src/sandbox/wasm/instructions.ts";
import { Reader } from "../../src/sandbox/wasm/reader.ts";
import { SECTION, Sections } from "../../src/sandbox/wasm/sections.ts";
import { expectAsNode } from "../support/as-node.ts";
import { setUp } from "../support/runtime.ts";
import { EXPORTED_MEMORY, GROW, IMPORTED_MEMORY, instance, NO_VALUES, ONE_PAGE, wasm } from "../support/wasm.ts";

const GROWER = wasm(GROW, { ...ONE_PAGE, ...EXPORTED_MEMORY });
const HIDDEN_GROWER = wasm(GROW, ONE_PAGE);
const PAGES_IN_MB = 16;

test("no silent difference from Node: WebAssembly", () =>
  expectAsNode([
    `const { f, m } = ${instance(GROWER)}; const old = m.buffer; return [f(2), f(0), m.grow(1), old.byteLength, m.buffer.byteLength]`,
    `const { f } = ${instance(wasm(GROW, { 5: [[1, 1, 3]] }))}; return [f(3), f(2), f(1), f(-1), f(65536)]`,
    `const m = new WebAssembly.Memory({ initial: 1, maximum: 2 }); const { f } = ${instance(wasm(GROW, IMPORTED_MEMORY), "{ a: { m } }")}; return [f(1), f(1), m.buffer.byteLength]`,
    // The second of two memories, a memory with 64-bit addresses, and an index in more bytes than it needs.
    `const { f } = ${instance(
      wasm([0x20, 0, 0x40, 1], {
        5: [
          [0, 1],
          [0, 5],
        ],
      }),
    )}; return [f(1), f(0)]`,
    `const { f } = ${instance(wasm(GROW, { type: [0x60, 1, 0x7e, 1, 0x7e], 5: [[5, 1, 4]] }))}; return [f(2n), f(2n), f(-1n)]`,
    `const { f } = ${instance(wasm([0x20, 0, 0x40, 0x80, 0], ONE_PAGE))}; return [f(1), f(0)]`,
    // The same bytes as a growth, in a constant.
    `return ${instance(wasm([0x43, 0x40, 0, 0, 0, 0xbc], ONE_PAGE))}.f()`,
    `return ${instance(wasm([0x41, 2, 0x40, 0, 0x1a], { type: NO_VALUES, start: true, ...ONE_PAGE, ...EXPORTED_MEMORY }))}.m.buffer.byteLength`,
    `return ${instance(wasm([0x00], { type: NO_VALUES, start: true, ...ONE_PAGE }))}`,
    `const module = new WebAssembly.Module(${GROWER}), { exports } = new WebAssembly.Instance(module); return [WebAssembly.Module.exports(module), WebAssembly.Module.imports(module), Object.keys(exports), Object.isFrozen(exports), Object.getPrototypeOf(exports)]`,
    `const { module, instance } = await WebAssembly.instantiate(${GROWER}.buffer); return [module instanceof WebAssembly.Module, instance.constructor === WebAssembly.Instance, instance.exports.m instanceof WebAssembly.Memory, (await WebAssembly.instantiate(module)).exports.f(0)]`,
    `const response = new Response(${GROWER}, { headers: { "content-type": "application/wasm" } }); return (await WebAssembly.instantiateStreaming(response)).instance.exports.f(0)`,
    `return WebAssembly.compileStreaming(new Response("x"))`,
    `return WebAssembly.compile(${wasm([0x6a])})`,
    `return new WebAssembly.Module(new Uint8Array(3))`,
    `return new WebAssembly.Module("text")`,
    `return ${instance(wasm(GROW, IMPORTED_MEMORY), "{ a: {} }")}`,
    `return new WebAssembly.Memory({ initial: 1, maximum: 1 }).grow(1)`,
    `return [WebAssembly.validate(${GROWER}), String(WebAssembly), String(WebAssembly.Memory)]`,
    `const shared = new Int32Array(new SharedArrayBuffer(4)); return [Atomics.add(shared, 0, 2), Atomics.wait(shared, 0, 2, 1), require("util").types.isSharedArrayBuffer(shared.buffer)]`,
  ]));

test.each([
  ["made by a script", (mb) => `new WebAssembly.Memory({ initial: ${mb * PAGES_IN_MB} })`],
  ["grown by a script", (mb) => `new WebAssembly.Memory({ initial: 0 }).grow(${mb * PAGES_IN_MB})`],
  ["declared by a module", (mb) => instance(wasm(GROW, { 5: [[0, 128, mb / 8]] }))],
  ["grown by a module", (mb) => `${instance(HIDDEN_GROWER)}.f(${mb * PAGES_IN_MB})`],
  ["in several modules", (mb) => `[1, 2, 3, 4].map(() => ${instance(HIDDEN_GROWER)}).map(({ f }) => f(${mb * 4}))`],
  ["beside buffers", (mb) => `globalThis.a = new Uint8Array(${mb} << 19); ${instance(GROWER)}.f(${mb * 8})`],
  [
    "in tables",
    (mb) => `Array.from({ length: ${mb} }, () => new WebAssembly.Table({ element: "anyfunc", initial: 5e4 }))`,
  ],
])("WebAssembly's memory counts in memoryMb: %s", async (_how, taking) => {
  const { runtime } = await setUp({}, { limits: { memoryMb: 32 } });
  expect((await runtime.run({ code: taking(16) })).error).toBeNull();
  expect((await runtime.run({ code: taking(48) })).error?.code).toBe("MEMORY_LIMIT");
});

test("a memory that is dropped no longer counts", async () => {
  const { runtime } = await setUp({}, { limits: { memoryMb: 32 } });
  const code = `for (let i = 0; i < 12; i++) ${instance(HIDDEN_GROWER)}.f(${8 * PAGES_IN_MB})`;
  expect((await runtime.run({ code })).error).toBeNull();
});

test("a compiled module is kept, and nothing of its instance", async () => {
  const { runtime } = await setUp({}, { threads: 1 });
  const code = `const { f, m } = ${instance(GROWER)}; export default [new Uint8Array(m.buffer)[0]++, f(1)]`;
  for (const _ of [1, 2]) expect((await runtime.run({ code })).value).toEqual([0, 1]);
});

test("two actors' equal modules are not the same to V8, which would share their code", async () => {
  const { runtime } = await setUp({}, { threads: 1 });
  // A module's name in a stack is a hash of its bytes.
  const code = `try { ${instance(wasm([0x00]))}.f() } catch (error) { console.log(/wasm:.*?:/.exec(error.stack)[0]) }`;
  const nameFor = async (actor) => (await runtime.run({ code, actor })).stdout;
  expect(await nameFor("a")).toBe(await nameFor("a"));
  expect(await nameFor("a")).not.toBe(await nameFor("b"));
});

test("bytes in a shared buffer leave the isolate as a copy", async () => {
  const { runtime } = await setUp();
  const code = `const fs = require("fs"), bytes = new Uint8Array(new SharedArrayBuffer(1e5)).fill(97);
    fs.writeFileSync("a", bytes); bytes.fill(98); export default fs.readFileSync("a", "utf8")[0]`;
  expect((await runtime.run({ code })).value).toBe("a");
});

test("every function of a real program is read to its last instruction", () => {
  const code = new Sections(fs.readFileSync("dist/wasm/rg.wasm")).read(SECTION.code);
  const endings = code.vector(() => {
    const reader = new Reader(code.sized());
    reader.vector(() => [reader.number(), reader.type()]);
    let depth = 1;
    while (depth > 0) {
      const opcode = reader.byte();
      depth += [0x02, 0x03, 0x04, 0x06, 0x1f].includes(opcode) ? 1 : -[0x0b, 0x18].includes(opcode);
      skipInstruction(reader, opcode);
    }
    return reader.bytes.length - reader.at;
  });
  expect(new Set(endings)).toEqual(new Set([0]));
});
