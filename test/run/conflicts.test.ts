import { setImmediate } from "node:timers/promises";
import { expect, test } from "vitest";
import * as z from "zod";
import { noResults } from "../../src/protocol/job.ts";
import { conflicts, takeTurn } from "../../src/run/conflicts.ts";
import { offering } from "../support/host-functions.ts";
import { setUp } from "../support/runtime.ts";

const PRELUDE = `import fs from "node:fs"; import { pause } from "safeworld:host";`;

/**
 * Runs `code` on a workbench, and `meanwhile` between the first attempt's work and its end. `meanwhile` is another
 * run's code, or a function of the runtime and the plan that is waiting. Gives the result and the number of attempts.
 */
async function overlap(code, meanwhile) {
  const attempts = new Set();
  const query = async (attempt) => {
    if (attempts.add(attempt).size > 1) return null;
    if (typeof meanwhile === "function") await meanwhile(runtime, plan.id);
    else expect((await runtime.run({ code: `${PRELUDE} ${meanwhile}`, workbench })).error).toBeNull();
    return null;
  };
  const files = { "a.txt": "a", "empty/": "", "deep/er/": "", "full/b.txt": "b" };
  const { runtime } = await setUp(files, offering({ pause: { action: "pause", input: z.number(), query } }, "fs.*"));
  const workbench = runtime.workbench();
  const { plan } = await runtime.run({ code: `${PRELUDE} fs.writeFileSync("pending.txt", "p")`, workbench });
  const source = `${PRELUDE} let value = null;
    try { value = ${code} ?? null } catch ({ code }) { value = code }
    await pause(Math.random()); export default value`;
  const { value, error } = await runtime.run({ code: source, workbench });
  expect(error).toBeNull();
  return { value, attempts: attempts.size };
}

const discard = (runtime, plan) => runtime.discard(plan);

test.each([
  ["a file that it read", `fs.readFileSync("a.txt", "utf8")`, `fs.writeFileSync("a.txt", "new")`, "new"],
  ["a name that it found free", `fs.existsSync("new")`, `fs.writeFileSync("new", "")`, true],
  ["a folder that it listed", `fs.readdirSync("empty")`, `fs.writeFileSync("empty/new", "")`, ["new"]],
  ["the top folder, which it listed", `fs.readdirSync(".").includes("new")`, `fs.writeFileSync("new", "")`, true],
  ["a path that it made", `fs.mkdirSync("new")`, `fs.writeFileSync("new", "")`, "EEXIST"],
  ["a folder that it removed", `fs.rmdirSync("empty")`, `fs.writeFileSync("empty/new", "")`, "ENOTEMPTY"],
  ["a folder that it wrote in", `fs.writeFileSync("empty/new", "")`, `fs.rmdirSync("empty")`, "ENOENT"],
  ["the whole workbench", `fs.existsSync("pending.txt")`, discard, false],
])("a run goes again when %s changes meanwhile", async (_what, code, meanwhile, value) => {
  expect(await overlap(code, meanwhile)).toEqual({ value, attempts: 2 });
});

test.each([
  ["another file in the same folder", `fs.writeFileSync("full/c.txt", "")`, `fs.writeFileSync("full/b.txt", "new")`],
  ["a folder under the one that it listed", `fs.readdirSync("deep")`, `fs.writeFileSync("deep/er/new", "")`],
])("a run does not go again for %s", async (_what, code, meanwhile) => {
  expect((await overlap(code, meanwhile)).attempts).toBe(1);
});

// The worker reports most of these paths as observed too. The host does not depend on that.
test.each([
  ["the path that it changed", { path: "a/b/c", before: null }, "a/b/c", true],
  ["the folder above", { path: "a/b/c", before: null }, "a/b", true],
  ["any folder above", { path: "a/b/c", before: null }, "a", true],
  ["an entry of a folder that it removed", { path: "a", before: { type: "directory" } }, "a/b", true],
  ["a neighbour", { path: "a/b", before: { type: "file" } }, "a/c", false],
  ["a name that starts the same", { path: "ab", before: null }, "a", false],
])("a run's changes alone decide whether it conflicts with %s", (_what, change, path, expected) => {
  const meanwhile = { whole: false, changes: [{ path: "elsewhere" }, { path }] };
  expect(conflicts({ ...noResults(), changes: [change] }, meanwhile)).toBe(expected);
  expect(conflicts({ ...noResults(), scratch: [change] }, meanwhile)).toBe(expected);
});

test("a run that used no file conflicts with nothing", () => {
  expect(conflicts(noResults(), { whole: true, changes: [{ path: "a" }] })).toBe(false);
});

test("runs that lost a conflict take turns, on each workbench apart", async () => {
  const [workbench, order] = [{}, []];
  const endFirst = await takeTurn(workbench);
  const second = takeTurn(workbench).then(() => order.push("second"));
  await takeTurn({});
  await setImmediate();
  order.push("first");
  endFirst();
  await second;
  expect(order).toEqual(["first", "second"]);
});

test("a discarded file does not come back from a worker's copy of the workbench", async () => {
  const { runtime } = await setUp({}, { threads: 1 });
  const workbench = runtime.workbench();
  const list = async () =>
    (await runtime.run({ code: `import fs from "fs"; export default fs.readdirSync(".")`, workbench })).value;
  const { plan } = await runtime.run({ code: `require("fs").writeFileSync("draft.txt", "no")`, workbench });
  expect(await list()).toEqual(["draft.txt"]);
  await runtime.discard(plan.id);
  expect(await list()).toEqual([]);
});
