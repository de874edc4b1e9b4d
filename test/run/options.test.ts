import fs from "node:fs";
import { expect, test } from "vitest";
import * as z from "zod";
import { createGate, createRuntime, startWorker } from "../../src/index.ts";
import { folder } from "../support/folders.ts";
import { setUp } from "../support/runtime.ts";

const WRITE = `require("fs").writeFileSync("new.txt", "x")`;
const refusal = (text) => ({ code: "BAD_USAGE", message: expect.stringContaining(text) });

test("the default answer is no: every method refuses an option that it does not know", async () => {
  const { runtime, root } = await setUp({ "agents/none.txt": "" });
  const { id } = (await runtime.run({ code: WRITE })).plan;
  const unknown = { readonly: true };
  const before = {
    ...Object.fromEntries(
      ["run", "workbench", "plans", "log", "prune", "tools", "agents", "spawn", "doctor"].map((name) => [name, []]),
    ),
    ...Object.fromEntries(
      ["show", "diffs", "patch", "revalidate", "mayCommit", "commit", "undo", "discard"].map((name) => [name, [id]]),
    ),
    reject: [id, 1],
    versions: [id, 1],
    rebase: [id],
    try: [id],
    interpreter: [],
    readFile: ["a"],
    writeFile: ["a", "a"],
    loop: ["agents"],
    steer: ["a", "pause"],
    emit: ["channel"],
  };
  const methods = Object.keys(runtime).filter((name) => typeof runtime[name] === "function");
  expect([...Object.keys(before), "check", "close"].sort()).toEqual(methods.sort());
  for (const [name, args] of Object.entries(before)) {
    await expect(Promise.try(runtime[name], ...args, unknown), name).rejects.toMatchObject(refusal("'readonly'"));
  }
  const loop = await runtime.loop("agents");
  await using session = await runtime.spawn({ agent: "scout" });
  for (const call of [
    () => loop.run(unknown),
    () => loop.runUntilQuiet(unknown),
    () => session.ask("a task", unknown),
    () => createRuntime({ root, ...unknown }),
    () => createRuntime({ root, functions: { f: { action: "a", input: z.any(), query() {}, ...unknown } } }),
    () => startWorker({ root, queue: "redis://localhost", ...unknown }),
    async () => createGate(undefined, unknown),
    () => runtime.run({ code: WRITE, limits: unknown }),
    () => runtime.tools({ limits: unknown }),
  ]) {
    await expect(call(), `${call}`).rejects.toMatchObject(refusal("'readonly'"));
  }
  expect((await runtime.plans()).map((plan) => plan.id)).toEqual([id]);
});

test("an option of the wrong type, or one that would bound nothing, is refused", async () => {
  const { runtime, root } = await setUp();
  await expect(runtime.tools({ readOnly: "yes" })).rejects.toMatchObject(refusal("readOnly must be true or false"));
  await expect(runtime.tools({ limits: { memoryMb: 1 } })).rejects.toMatchObject(
    refusal("memoryMb must be a number from 8"),
  );
  await expect(runtime.plans(null)).rejects.toMatchObject(refusal("options must be an object"));
  await expect(runtime.run({ code: "", deadlineMs: 5 })).rejects.toMatchObject(refusal("only a Markdown agent"));
  for (const wrong of [{ threads: "two" }, { bubblewrap: "requierd" }, { queue: 1 }, { logger: 1 }, { state: 1 }]) {
    await expect(createRuntime({ root, ...wrong })).rejects.toMatchObject({ code: "BAD_USAGE" });
  }
});

test("a commit's scope that is mistyped is misuse, never no bound", async () => {
  const { runtime } = await setUp();
  const { id } = (await runtime.run({ code: WRITE })).plan;
  for (const options of [{ under: "out" }, { undr: ["out"] }, { kinds: ["write"] }, { maxOperations: Number.NaN }]) {
    await expect(runtime.commit(id, options)).rejects.toMatchObject({ code: "BAD_USAGE" });
  }
  await expect(runtime.commit(undefined)).rejects.toMatchObject({ code: "BAD_USAGE" });
  await expect(runtime.commit("nothing")).rejects.toMatchObject({ code: "NOT_FOUND" });
});

test("no method takes another runtime's workbench", async () => {
  const [a, b] = [await setUp(), await setUp()];
  const workbench = b.runtime.workbench();
  for (const call of [
    a.runtime.tools({ workbench }),
    a.runtime.run({ workbench, code: WRITE }),
    a.runtime.spawn({ workbench, agent: "scout" }),
  ].map((promise) => promise.catch((error) => error))) {
    expect(await call).toMatchObject(refusal("this runtime's workbench()"));
  }
});

test("a plan names the actor whose run made it, on any workbench", async () => {
  const { runtime } = await setUp();
  const workbench = runtime.workbench();
  const actorOf = async ({ id }) => (await runtime.show(id)).actor;
  expect(await actorOf((await runtime.run({ actor: "t", workbench, code: WRITE })).plan)).toBe("t");
  expect(await actorOf((await runtime.run({ actor: "reader", workbench, code: "" })).plan)).toBe("t");
  const { tools, plan } = await runtime.tools({ actor: "u", workbench });
  await tools.find(({ name }) => name === "write").call({ path: "other.txt", content: "" });
  expect(await actorOf(plan())).toBe("u");
});

test("a limit that was set holds, whatever its value", async () => {
  const code = `require("fs").writeFileSync("big", Buffer.alloc(20 * 2 ** 20))`;
  const set = await setUp({}, { limits: { memoryMb: 16, writeMb: 16 } });
  const { error } = await set.runtime.run({ code, limits: { memoryMb: 128 } });
  expect(error).toMatchObject({ code: "QUOTA_EXCEEDED", message: expect.stringContaining("writeMb of 16") });
  const unset = await setUp({}, { limits: { memoryMb: 16 } });
  expect((await unset.runtime.run({ code, limits: { memoryMb: 128, writeMb: undefined } })).error).toBe(null);
});

test.each(["auto", "off"])("runs see the folder that is at the root now, with bubblewrap %s", async (bubblewrap) => {
  const root = `${folder({ "work/old.txt": "old" })}/work`;
  const { runtime, read } = await setUp({}, { root, bubblewrap });
  const code = `const fs = require("fs"); fs.writeFileSync("seen", fs.readdirSync(".").join()); return fs.readFileSync("seen", "utf8")`;
  expect((await runtime.run({ code })).value).toBe("old.txt");
  fs.renameSync(root, `${root}-before`);
  expect((await runtime.run({ code })).error.message).toContain("moved or deleted");
  for (const name of ["renamed.txt", "cloned.txt"]) {
    fs.rmSync(root, { recursive: true, force: true });
    fs.mkdirSync(root);
    fs.writeFileSync(`${root}/${name}`, "");
    expect((await runtime.commit((await runtime.run({ code })).plan.id)).error).toBe(null);
    expect(read("seen")).toBe(name);
  }
});

test("data that a run would never see is refused", async () => {
  const { runtime } = await setUp({ "a.pia": "", "a.yon": "" });
  for (const [subject, data] of [
    [{ agent: "scout", task: "Go" }, { input: { file: "a" } }],
    [{ agent: "scout", task: "Go" }, { env: { DRY_RUN: "1" } }],
    [{ file: "a.pia" }, { input: 0 }],
    [{ file: "a.yon" }, { args: ["--dry-run"] }],
    [{ file: "a.yon" }, { stdin: "text" }],
    [{ file: "a.yon" }, { stdin: async () => "text" }],
    [{ file: "a.yon" }, { task: "Only the large orders" }],
    [{ file: "a.pia" }, { task: "Only the large orders" }],
    [{ code: "1" }, { task: "Only the large orders" }],
  ]) {
    const unseen = refusal(`takes no ${Object.keys(data)}`);
    await expect(runtime.run({ ...subject, ...data })).rejects.toMatchObject(unseen);
  }
});
