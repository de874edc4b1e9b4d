import fs from "node:fs";
import path from "node:path";
import { pino } from "pino";
import { expect, test, vi } from "vitest";
import { createRuntime } from "../../src/index.ts";
import { folder, snapshot } from "../support/folders.ts";
import { setUp } from "../support/runtime.ts";

const FS = `import fs from "node:fs";`;

test("a script is run, reviewed, committed and undone", async () => {
  const { runtime, root, read } = await setUp({ "a.txt": "old", "b.txt": "b" });
  const before = snapshot(root);
  const code = `${FS} fs.writeFileSync("a.txt", "new"); fs.renameSync("b.txt", "c.txt"); console.log("done"); export default (n) => n + 1`;
  const result = await runtime.run({ code, input: 1 });
  expect(result).toMatchObject({ ok: true, value: 2, stdout: "done\n", exitCode: 0, error: null, refusals: [] });
  expect(result.plan.operations.map(({ kind }) => kind).sort()).toEqual(["move", "overwrite"]);
  expect(snapshot(root)).toEqual(before);
  expect(await runtime.commit(result.plan.id)).toMatchObject({ ok: true, committed: 2 });
  expect([read("a.txt"), read("c.txt")]).toEqual(["new", "b"]);
  expect((await runtime.undo(result.plan.id)).ok).toBe(true);
  expect(snapshot(root)).toEqual(before);
});

test("a run changes nothing: one that fails leaves its workbench as it found it", async () => {
  const { runtime } = await setUp();
  const workbench = runtime.workbench();
  const { plan } = await runtime.run({ code: `${FS} fs.writeFileSync("a", "kept")`, workbench });
  for (const ending of ["throw 1", "process.exit(2)", "process.exitCode = 1", "for(;;);", "Promise.reject(1)"]) {
    const failed = await runtime.run({
      code: `${FS} fs.writeFileSync("a", "lost"); ${ending}`,
      workbench,
      limits: { timeoutMs: 300 },
    });
    expect(failed, ending).toMatchObject({ ok: false, plan: null });
  }
  const after = await runtime.run({ code: `${FS} export default fs.readFileSync("a", "utf8")`, workbench });
  expect([after.value, after.plan.id]).toEqual(["kept", plan.id]);
});

test("parallel runs on one workbench lose no update", async () => {
  const { runtime, read } = await setUp({ count: "0" });
  const workbench = runtime.workbench();
  const code = `${FS} const n = Number(fs.readFileSync("count", "utf8")); await new Promise((r) => setTimeout(r, 2));
    fs.writeFileSync("count", String(n + 1)); export default n`;
  const results = await Promise.all(Array.from({ length: 30 }, () => runtime.run({ code, workbench })));
  expect(results.map(({ value }) => value).sort((a, b) => a - b)).toEqual([...Array(30).keys()]);
  await runtime.commit((await runtime.run({ code: "", workbench })).plan.id);
  expect(read("count")).toBe("30");
});

test("a run that listed a folder is run again when a parallel one adds to it", async () => {
  const { runtime } = await setUp({ "d/": "" });
  const workbench = runtime.workbench();
  const code = `${FS} const { length } = fs.readdirSync("d"); await new Promise((r) => setTimeout(r, 2)); fs.writeFileSync("d/" + process.argv[2], String(length)); export default length`;
  const results = await Promise.all(["a", "b", "c", "d"].map((name) => runtime.run({ code, args: [name], workbench })));
  expect(results.map(({ value }) => value).sort()).toEqual([0, 1, 2, 3]);
});

test("a script that is only on the workbench can be run", async () => {
  const { runtime } = await setUp();
  const workbench = runtime.workbench();
  await runtime.run({ code: `${FS} fs.writeFileSync("new.mjs", "export default 'pending'")`, workbench });
  expect((await runtime.run({ file: "new.mjs", workbench })).value).toBe("pending");
});

test("standard input is fetched only for a script that reads it", async () => {
  const { runtime } = await setUp();
  const stdin = vi.fn(async () => "typed");
  await runtime.run({ code: "1", stdin });
  expect(stdin).not.toHaveBeenCalled();
  expect(
    (await runtime.run({ code: `${FS} console.log(1); console.log(fs.readFileSync(0, "utf8"))`, stdin })).stdout,
  ).toBe("1\ntyped\n");
});

test("the policy file and the state folder cannot be written", async () => {
  const root = folder({ "rules.yaml": `rules: [{ action: "fs.*", resource: "**", verdict: allow }]\n` });
  const { runtime } = await setUp({}, { root, policy: path.join(root, "rules.yaml"), state: path.join(root, "state") });
  const code = `${FS} export default ["rules.yaml", "state/x", "free"].map((name) => { try { fs.writeFileSync(name, "") } catch (e) { return e.code } })`;
  expect((await runtime.run({ code })).value).toEqual(["EACCES", "EACCES", null]);
});

test("two workspaces that share a state folder do not share plans", async () => {
  const one = await setUp();
  const other = await setUp({}, { state: one.state });
  const { plan } = await one.runtime.run({ code: `${FS} fs.writeFileSync("a", "")` });
  await expect(other.runtime.commit(plan.id)).rejects.toMatchObject({ code: "NOT_FOUND" });
  expect(fs.readdirSync(other.root)).toEqual([]);
});

test("an embedder's logger gets the logs", async () => {
  const lines = [];
  const { runtime } = await setUp(
    {},
    { logger: pino({ level: "debug" }, { write: (line) => lines.push(JSON.parse(line)) }) },
  );
  await runtime.run({ code: "throw 1", actor: "a" });
  expect(lines).toContainEqual(expect.objectContaining({ actor: "a", outcome: "GUEST_ERROR" }));
});

test("code over the limit is refused before it reaches the sandbox", async () => {
  const { runtime } = await setUp();
  expect((await runtime.run({ code: " ".repeat(2 ** 20 + 1), limits: { codeMb: 1 } })).error.code).toBe(
    "QUOTA_EXCEEDED",
  );
});

test("misuse is thrown, and names its cause", async () => {
  const { runtime, root } = await setUp();
  for (const [misuse, cause] of [
    [() => createRuntime({ root, polcy: {} }), "polcy"],
    [() => createRuntime({ root: path.join(root, "none") }), "not a folder"],
    [() => createRuntime({ root, functions: { f: { action: "a", query() {} } } }), "zod schema"],
    [() => runtime.run({}), "exactly one"],
    [() => runtime.run({ code: "", limits: { timeout: 1 } }), "no limit 'timeout'"],
    [() => runtime.run({ code: "", limits: { memoryMb: 1 } }), "memoryMb"],
    [() => runtime.run({ code: "", input: 1n }), "JSON"],
    [() => runtime.run({ code: "", workbench: {} }), "workbench()"],
    [() => runtime.run({ file: "none.js" }), "no file"],
  ]) {
    await expect(misuse()).rejects.toThrow(cause);
  }
});
