import { randomBytes } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import * as fc from "fast-check";
import { Volume } from "memfs";
import { expect, test } from "vitest";
import * as z from "zod";
import { createRuntime } from "../../src/index.ts";
import { MB } from "../../src/protocol/limits.ts";
import { answerFromVolume } from "../../src/run/volume.ts";
import { folderWorkspace } from "../../src/workspace/folder.ts";
import { folder, snapshot } from "../support/folders.ts";
import { offering } from "../support/host-functions.ts";
import { setUp } from "../support/runtime.ts";
import { setVariables } from "../support/variables.ts";
import { inMemory, refusal, script, text } from "./support.ts";

const pictureOf = ({ volume }) => snapshot("/", "", {}, volume);

const name = fc.constantFrom("a", "b", "d", "d/a", "d/e", "d/e/f", "l", "é x");
const step = fc.oneof(
  fc.tuple(fc.constantFrom("writeFile", "appendFile"), name, fc.constantFrom("", "one\n", "x".repeat(9000))),
  fc.tuple(fc.constantFrom("rename", "copyFile"), name, name),
  fc.tuple(fc.constant("symlink"), fc.constantFrom("a", "d", "nowhere"), name),
  fc.tuple(fc.constantFrom("mkdir", "rm"), name, fc.constant({ recursive: true })),
  fc.tuple(fc.constant("chmod"), name, fc.constantFrom(0o700, 0o755)),
  fc.tuple(fc.constant("truncate"), name, fc.constant(2)),
  fc.tuple(fc.constantFrom("readFile", "readdir", "readlink"), name, fc.constant("utf8")),
);
const PERFORM = `export default (steps) => steps.map(([call, ...args]) => {
  try { return fs[call + "Sync"](...args) } catch (error) { return error.code }
})`;

test("the same scripts give the same answers, plans, commits and undos in memory as on a disk", async () => {
  const files = { a: "first\n", "d/a": "second\n", "d/e/": "" };
  const [disk, memory] = [await setUp(files), await inMemory(files)];
  const onBoth = async (work) => {
    const [expected, actual] = [await work(disk.runtime, 0), await work(memory, 1)];
    expect(actual).toEqual(expected);
    expect(pictureOf(memory)).toEqual(snapshot(disk.root));
  };
  let commits = 0;
  const property = fc.asyncProperty(fc.array(step, { minLength: 4 }), fc.nat(3), async (input, fate) => {
    const ids = [];
    await onBoth(async (runtime, side) => {
      const { value, plan } = await script(runtime, PERFORM, { input });
      ids[side] = plan?.id;
      return { value, operations: plan?.operations, patch: plan && (await runtime.patch(plan.id)) };
    });
    if (!ids[0]) return;
    if (fate === 0) {
      await onBoth(async (runtime, side) => {
        const { plan } = await runtime.reject(ids[side], 1, { because: "no" });
        ids[side] = plan?.id;
        return plan?.operations;
      });
    }
    if (!ids[0]) return;
    await onBoth(
      async (runtime, side) => void expect((await runtime.commit(ids[side], { person: true })).error).toBeNull(),
    );
    commits++;
    if (fate !== 1) return;
    await onBoth(async (runtime, side) => void expect((await runtime.undo(ids[side])).error).toBeNull());
  });
  await fc.assert(property, { seed: 11, numRuns: Number(process.env.RUNS ?? 40), endOnFailure: true });
  expect(commits).toBeGreaterThan(15);
});

test("a workspace in memory leaves nothing on the disk, even with large files", async () => {
  const home = folder();
  setVariables({ HOME: home, XDG_STATE_HOME: home, TMPDIR: home });
  const bytes = randomBytes(5 * MB + 7);
  const runtime = await inMemory({ "big.bin": bytes });
  const { plan } = await script(runtime, `fs.writeFileSync("big.bin", fs.readFileSync("big.bin").reverse())`);
  expect((await runtime.commit(plan.id)).error).toBeNull();
  expect(Buffer.compare(await runtime.readFile("big.bin"), bytes.toReversed())).toBe(0);
  expect((await runtime.undo(plan.id)).error).toBeNull();
  expect(Buffer.compare(await runtime.readFile("big.bin"), bytes)).toBe(0);
  expect((await runtime.log()).map(({ kind }) => kind)).toEqual(["run", "commit", "undo"]);
  await runtime.close();
  expect(fs.readdirSync(home)).toEqual([]);
  expect(fs.existsSync(":memory:")).toBe(false);
});

test("a guest reads many files in any order, and streams a large one", async () => {
  const files = Object.fromEntries(Array.from({ length: 600 }, (_, n) => [`many/${n}`, `${n}`.repeat(n)]));
  const runtime = await inMemory({ ...files, big: "0123456789".repeat(300_000) });
  const { value } = await script(
    runtime,
    `const sizes = fs.readdirSync("many").reduce((sum, name) => sum + fs.statSync("many/" + name).size, 0);
     const wrong = Array.from({ length: 600 }, (_, n) => (n * 7) % 600).filter((n) => fs.readFileSync("many/" + n, "utf8") !== String(n).repeat(n));
     let streamed = "";
     for await (const chunk of fs.createReadStream("big", "utf8")) streamed += chunk;
     export default [sizes, wrong, fs.existsSync("many/600"), streamed === "0123456789".repeat(300000)]`,
  );
  expect(value).toEqual([Object.values(files).join("").length, [], false, true]);
});

test("nothing passes between runtimes: tenants with the same names see only their own bytes and plans", async () => {
  const tenants = await Promise.all(
    [0, 1, 2, 3].map((n) => inMemory({ "who.txt": `${n}`, "who.mjs": `export default ${n}` })),
  );
  const body = `import n from "./who.mjs"; fs.writeFileSync("out", "" + n); export default [n, fs.readFileSync("who.txt", "utf8")]`;
  const results = await Promise.all([...tenants, ...tenants].map((tenant) => script(tenant, body)));
  expect(results.map(({ value }) => value)).toEqual([0, 1, 2, 3, 0, 1, 2, 3].map((n) => [n, `${n}`]));
  await expect(tenants[1].readFile("out", { plan: results[0].plan.id })).rejects.toMatchObject({ code: "NOT_FOUND" });
  expect((await tenants[0].readFile("who.txt")).buffer.byteLength).toBe(1);
});

test("what the sandbox asks is untrusted: the host answers for no folder, and for no path that climbs", async () => {
  const question = { kind: "volume", want: "bytes", path: "a", position: 0, length: 1 };
  expect(() => answerFromVolume(folderWorkspace(folder({ a: "a" })), question)).toThrow("not in memory");
  expect(() => answerFromVolume({ inMemory: true }, { ...question, path: "../a" })).toThrow(z.ZodError);
});

test("a link that takes a folder's place in mid-run leads a guest to nothing behind it", async () => {
  const volume = Volume.fromJSON({ "/d/notes": "plain", "/.ssh/notes": "secret" });
  const query = async () => {
    volume.rmSync("/d", { recursive: true });
    volume.symlinkSync(".ssh", "/d");
  };
  const runtime = await inMemory(volume, offering({ swap: { action: "swap", input: z.unknown(), query } }, "fs.*"));
  const body = `import { swap } from "safeworld:host"; fs.readdirSync("d"); await swap(1); fs.readFileSync("d/notes")`;
  await expect(script(runtime, body)).rejects.toThrow("ENOENT");
});

test("a large file that is replaced in mid-run is not read as a mix of the two", async () => {
  const put = { action: "put", input: z.string(), query: (letter) => runtime.writeFile("log", letter.repeat(200_000)) };
  const runtime = await inMemory({ log: "a".repeat(100_000) }, offering({ put }, "fs.*"));
  const run = (body) => script(runtime, `import { put } from "safeworld:host"; ${body}`);
  const whole = await run(`fs.statSync("log"); await put("b"); export default fs.readFileSync("log").length`);
  expect(whole.value).toBe(200_000);
  const streamed = run(`for await (const _ of fs.createReadStream("log")) await put("c")`);
  await expect(streamed).rejects.toThrow(/EIO.*replaced/);
});

test("a volume is used in place, and taken back with no trace of the commit", async () => {
  const volume = Volume.fromJSON({ "/in/a.txt": "one", "/old.txt": "old" });
  volume.symlinkSync("/in/a.txt", "/alias");
  volume.utimesSync("/old.txt", 1000, 1000);
  const runtime = await inMemory(volume);
  const change = `fs.writeFileSync("out.txt", fs.readFileSync("alias")); fs.chmodSync("old.txt", 0o600)`;
  const stale = await script(runtime, change);
  volume.writeFileSync("/in/a.txt", "two");
  expect((await runtime.commit(stale.plan.id)).error?.code).toBe("PLAN_STALE");
  expect((await runtime.commit((await script(runtime, change)).plan.id)).error).toBeNull();
  expect(await text(runtime, "alias")).toBe("two");
  await runtime.close();
  expect(runtime.volume).toBe(volume);
  expect(volume.toJSON()).toEqual({ "/in/a.txt": "two", "/old.txt": "old", "/out.txt": "two" });
  expect(volume.statSync("/old.txt")).toMatchObject({ mtimeMs: 1_000_000, uid: process.getuid() });
});

test("a failed effect puts every file back", async () => {
  const effect = () => Promise.reject(new Error("no"));
  const runtime = await inMemory(
    { a: "a", "d/b": "b", c: "c" },
    offering({ send: { action: "send", input: z.unknown(), effect } }, "fs.*"),
  );
  runtime.volume.symlinkSync("a", "/l");
  const before = pictureOf(runtime);
  const { plan } = await script(
    runtime,
    `import { send } from "safeworld:host"; await send(1);
     fs.writeFileSync("a", "new"); fs.renameSync("d", "e"); fs.rmSync("c"); fs.rmSync("l"); fs.symlinkSync("e", "l")`,
  );
  expect((await runtime.commit(plan.id, { person: true })).error?.code).toBe("EFFECT_FAILED");
  expect(pictureOf(runtime)).toEqual(before);
});

test("a guest is held to a file's mode, whoever runs the worker", async () => {
  const runtime = await inMemory({ a: "a" });
  runtime.volume.chmodSync("/a", 0o444);
  await expect(script(runtime, `fs.writeFileSync("a", "b")`)).rejects.toThrow("EACCES");
});

test("files, uploads and commits stop at workspaceMb, and a full workspace can be cleared", async () => {
  const over = refusal("QUOTA_EXCEEDED", "workspaceMb of 1");
  const half = new Uint8Array(0.6 * MB);
  await expect(inMemory({ a: half, b: half }, { workspaceMb: 1 })).rejects.toMatchObject(over);
  const runtime = await inMemory({ a: half }, { workspaceMb: 1 });
  await expect(runtime.writeFile("new/b", half)).rejects.toMatchObject(over);
  for (const body of [`fs.copyFileSync("a", "b")`, `for (let n = 0; n < 300; n++) fs.mkdirSync("d" + n)`]) {
    expect((await runtime.commit((await script(runtime, body)).plan.id)).error).toMatchObject(over);
  }
  expect(runtime.volume.readdirSync("/")).toEqual(["a"]);
  expect((await runtime.commit((await script(runtime, `fs.rmSync("a")`)).plan.id)).error).toBeNull();
  for (const _ of [1, 2, 3]) await runtime.writeFile("b", half);
});

test("uploads and a commit that overlap stay within workspaceMb together", async () => {
  const runtime = await inMemory({}, { workspaceMb: 10 });
  const { plan } = await script(runtime, `fs.writeFileSync("planned", Buffer.alloc(${4 * MB}, 1))`);
  const uploads = ["a", "b", "c"].map((name) => runtime.writeFile(name, new Uint8Array(4 * MB)));
  await Promise.allSettled([...uploads, runtime.commit(plan.id)]);
  expect(runtime.volume.readdirSync("/")).toHaveLength(2);
});

test("what a commit replaces, removes or cuts short leaves the volume's memory", async () => {
  const runtime = await inMemory({ long: "x".repeat(MB), a: "a", b: "b", "d/": "" });
  const { plan } = await script(runtime, `fs.truncateSync("long", 1); fs.renameSync("a", "b"); fs.rmdirSync("d")`);
  expect((await runtime.commit(plan.id, { person: true })).error).toBeNull();
  const nodes = Object.values(runtime.volume._core.inodes);
  expect(nodes).toHaveLength(3);
  expect(Math.max(...nodes.map(({ buf }) => buf.length))).toBeLessThan(100);
});

test("with a state folder the ledger outlives the runtime, and serves one workspace at a time", async () => {
  const state = folder();
  const first = await inMemory({ a: "one" }, { state });
  const { plan } = await script(first, `fs.appendFileSync("a", " two")`);
  await expect(inMemory({}, { state })).rejects.toMatchObject(refusal("BAD_USAGE", "its own state folder"));
  await first.close();
  const second = await inMemory({ a: "one" }, { state });
  expect(path.dirname(second.state)).toBe(state);
  expect((await second.commit(plan.id)).error).toBeNull();
  expect(await text(second, "a")).toBe("one two");
});

test.each([
  [{ files: { "../a": "" } }, "is outside the workspace"],
  [{ files: { "/etc/a": "" } }, "is outside the workspace"],
  [{ files: { "a\0": "" } }, "no file name can"],
  [{ files: { a: "", "a/b": "" } }, "both a file and a folder"],
  [{ files: { a: "", "./a": "" } }, "twice"],
  [{ files: { a: 1 } }, "must be text or a Uint8Array"],
  [{ files: new Map([["a", ""]]) }, "plain object"],
  [{ files: "a" }, "must be an object"],
  [{ files: {}, root: "." }, "or else files"],
  [{ root: ".", workspaceMb: 1 }, "only a workspace in memory"],
])("bad options are refused by their cause: %j", (options, words) =>
  expect(createRuntime(options)).rejects.toMatchObject(refusal("BAD_USAGE", words)),
);

test("a run whose deadline cuts a question short does not succeed, also in its last task", async () => {
  const runtime = await inMemory({ a: "" });
  const { error, plan } = await runtime.run({
    code: `const fs = require("fs");
      fs.writeFileSync("/tmp/loaded", "");
      process.on("exit", () => { console.log("stall"); if (fs.existsSync("a")) fs.writeFileSync("b", "") })`,
    limits: { timeoutMs: 300 },
    onOutput: () => void Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 400),
  });
  expect([error?.code, plan]).toEqual(["TIMEOUT", null]);
});
