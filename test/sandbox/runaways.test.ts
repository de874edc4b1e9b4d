import { expect, test, vi } from "vitest";
import { snapshot } from "../support/folders.ts";
import { isRunning, residentMb, sandboxProcesses } from "../support/processes.ts";
import { RUNAWAY_LIMITS, RUNAWAYS } from "../support/runaways.ts";
import { setUp } from "../support/runtime.ts";

test("the host survives every guest, and the next run works", async () => {
  const { runtime, root } = await setUp({ ".git/HEAD": "ref" });
  const before = snapshot(root);
  for (const [name, code, codes] of RUNAWAYS) {
    // A script that can only run out of time needs little of it, and the others need enough to meet their own limit.
    const timeoutMs = codes.includes("TIMEOUT") ? (codes.length === 1 ? 100 : 500) : 10_000;
    const result = await runtime.run({ code, actor: name, limits: { ...RUNAWAY_LIMITS, timeoutMs } });
    expect(codes, `${name}: ${result.error?.message}`).toContain(result.error?.code);
    expect(result).toMatchObject({ ok: false, plan: null });
    expect((await runtime.run({ code: "export default 6 * 7", actor: name })).value).toBe(42);
  }
  expect(snapshot(root)).toEqual(before);
}, 120_000);

test.each([
  ["on the heap", "new Array(1e8).fill(0)"],
  ["off the heap", "const b=new ArrayBuffer(0,{maxByteLength:2**31});b.resize(2**31);new Uint8Array(b).fill(1)"],
  [
    "a little in each turn",
    `const held=[];setInterval(()=>{const b=new ArrayBuffer(2**21,{maxByteLength:2**22});held.push(new Uint8Array(b).fill(1))},1)`,
  ],
])("memory taken %s stays within three times the limit plus 128 MB", async (_where, code) => {
  const { runtime, root } = await setUp();
  await runtime.run({ code: "1" });
  const [pid] = sandboxProcesses(root);
  const start = residentMb(pid);
  let peak = start;
  const watch = setInterval(() => {
    peak = Math.max(peak, residentMb(pid, "VmHWM"));
  }, 1);
  const { error } = await runtime.run({ code, limits: { memoryMb: 32, timeoutMs: 30_000 } });
  clearInterval(watch);
  expect(error.code).toBe("MEMORY_LIMIT");
  expect(peak - start).toBeGreaterThan(16);
  expect(peak - start).toBeLessThan(3 * 32 + 128);
});

test("nothing is left spinning once the error is returned", async () => {
  const { runtime, root } = await setUp();
  for (const code of ["for(;;);", "const a=[];a.length=2**32-1;for(;;)a.indexOf(1)"]) {
    expect((await runtime.run({ code, limits: { timeoutMs: 100 } })).error.code).toBe("TIMEOUT");
    await vi.waitFor(() => expect(sandboxProcesses(root).some(isRunning)).toBe(false), 5000);
  }
});

test("a run that is stopped keeps what it had printed", async () => {
  const { runtime } = await setUp();
  const result = await runtime.run({ code: "console.log('so far');for(;;);", limits: { timeoutMs: 300 } });
  expect(result).toMatchObject({ stdout: "so far\n", error: { code: "TIMEOUT" } });
});

test("a guest that runs out of time in file calls does not cost the process", async () => {
  const { runtime, root } = await setUp({ a: "x".repeat(1e5) });
  await runtime.run({ code: "1" });
  const processes = sandboxProcesses(root);
  const code = `const fs = require("fs"); for (;;) fs.readFileSync("a", "utf8")`;
  expect((await runtime.run({ code, limits: { timeoutMs: 600 } })).error.code).toBe("TIMEOUT");
  expect(sandboxProcesses(root)).toEqual(processes);
});

test("a run can use its memory limit, and little more", async () => {
  const { runtime } = await setUp();
  const holding = async (mb, memoryMb) => {
    const code = `const held = Array.from({ length: ${mb} }, () => new Uint8Array(2 ** 20)); export default held.length`;
    const { value, error } = await runtime.run({ code, limits: { memoryMb } });
    return error?.code ?? value;
  };
  const results = await Promise.all([holding(28, 32), holding(42, 32), holding(250, 256), holding(320, 256)]);
  expect(results).toEqual([28, "MEMORY_LIMIT", 250, "MEMORY_LIMIT"]);
});

test("a long event loop takes no memory for its length", async () => {
  const { runtime } = await setUp();
  const code = "let turns = 0; (function turn() { if (++turns < 6e5) setImmediate(turn) })()";
  expect((await runtime.run({ code, limits: { memoryMb: 8, timeoutMs: 60_000 } })).error).toBeNull();
});

test("a guest cannot catch its own exit", async () => {
  const { runtime } = await setUp();
  const result = await runtime.run({ code: "for(;;)try{process.exit(3)}catch{console.log('caught')}" });
  expect(result).toMatchObject({ ok: false, exitCode: 3, stdout: "" });
});

test("an interpreter cannot gather memory off the heap a cell at a time", async () => {
  const { runtime } = await setUp();
  const cells = runtime.interpreter({ limits: { memoryMb: 16 } });
  const code =
    "(globalThis.held ??= []).push(new Uint8Array(new ArrayBuffer(2 ** 26, { maxByteLength: 2 ** 26 })).fill(1))";
  let result = await cells.run({ code });
  while (result.ok && result.value < 10) result = await cells.run({ code });
  expect(result.error?.code).toBe("MEMORY_LIMIT");
});

test("V8's work on a guest's WebAssembly is done within the guest's run, and held to its limits", async () => {
  const { runtime } = await setUp();
  // It takes little to compile at first, and hundreds of megabytes to optimise, which V8 does after a few calls.
  const code = `const number = (n) => (n < 128 ? [n] : [128 | (n & 127), ...number(n >>> 7)]);
    const sized = (bytes) => number(bytes.length).concat(bytes), body = [1, 20, 0x7f];
    for (let i = 0; i < 250000; i++) body.push(0x20, i * 3 % 20, 0x20, i * 7 % 20, 0x41, 1, 0x72, 0x6e, 0x20, 0, 0x73, 0x21, 1 + i % 19);
    const head = [0, 97, 115, 109, 1, 0, 0, 0, 1, 6, 1, 0x60, 1, 0x7f, 1, 0x7f, 3, 2, 1, 0, 7, 5, 1, 1, 102, 0, 0, 10];
    const binary = new Uint8Array(head.concat(sized([1].concat(sized(body.concat(0x20, 1, 0x0b))))));
    const { f } = new WebAssembly.Instance(new WebAssembly.Module(binary)).exports;
    for (let i = 0; i < 6; i++) f(i);`;
  const { error } = await runtime.run({ code, limits: { timeoutMs: 2000 } });
  expect(["TIMEOUT", "MEMORY_LIMIT"]).toContain(error?.code);
});
