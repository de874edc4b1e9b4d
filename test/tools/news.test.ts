import fs from "node:fs";
import { expect, test } from "vitest";
import { setUpTools } from "./support.ts";

const BASE = "top\n1\n2\n3\n4\n5\n6\n7\n8\nbottom\n";
const edit = (oldText, newText) => ({ path: "a", edits: [{ oldText, newText }] });

test("the next result tells of each decision once, with the reviewer's reason", async () => {
  const { runtime, call, text, plan } = await setUpTools({ a: BASE });
  await call("write", { path: "a", content: BASE.toUpperCase() });
  await runtime.reject(plan().id, "1.2", { because: "keep the end" });
  expect(await text("read", { path: "a" })).toMatch(
    /rejected.*\n- a: Only hunk 2, near line 10: keep the end\][\s\S]*TOP[\s\S]*bottom/,
  );
  const { id } = plan();
  await runtime.commit(id);
  expect(await text("show_plan")).toContain(`Plan ${id} was committed`);
  expect(await text("write", { path: "b", content: "b" })).not.toContain("Since");
  await runtime.discard(plan().id, { because: "not needed" });
  expect(await text("ls")).toMatch(/discarded.*not needed/);
});

test("a workbench merges a person's edit by itself, and keeps the id of a plan that was rebased", async () => {
  const { runtime, root, call, text, plan, read } = await setUpTools({ a: BASE });
  await call("edit", edit("top", "TOP"));
  fs.writeFileSync(`${root}/a`, BASE.replace("bottom", "mine"));
  expect(await text("read", { path: "a" })).toMatch(/user changed a. That is merged[\s\S]*TOP[\s\S]*mine/);
  fs.appendFileSync(`${root}/a`, "more\n");
  const { id } = (await runtime.rebase(plan().id)).plan;
  expect([await text("read", { path: "a" }), plan().id]).toEqual([expect.stringContaining("more"), id]);
  expect((await runtime.commit(id)).error).toBeNull();
  expect(read("a")).toBe(`${BASE.replace("top", "TOP").replace("bottom", "mine")}more\n`);
});

test.each([
  ["its own merge", () => {}],
  ["a rebase", (runtime, id) => runtime.rebase(id)],
])("a model that has not yet heard of %s cannot write over the person's edit", async (_name, meanwhile) => {
  const { runtime, root, call, plan, read } = await setUpTools({ a: BASE });
  await call("edit", edit("top", "TOP"));
  fs.writeFileSync(`${root}/a`, BASE.replace("bottom", "mine"));
  await meanwhile(runtime, plan().id);
  await call("write", { path: "a", content: BASE.replace("top", "again") });
  expect((await runtime.commit(plan().id)).error).toBeNull();
  expect(read("a")).toBe(BASE.replace("top", "again").replace("bottom", "mine"));
});

test.each([
  [
    "a script's",
    (runtime, workbench = runtime.workbench()) =>
      (code) =>
        runtime.run({ workbench, code }),
  ],
  [
    "an interpreter's",
    (runtime, cells = runtime.interpreter()) =>
      (code) =>
        cells.run({ code }),
  ],
])("%s workbench merges by itself too, and keeps a person's edit until it has been read", async (_name, open) => {
  const { runtime, root } = await setUpTools({ a: BASE });
  const run = open(runtime);
  await run(`require("fs").appendFileSync("a", "end")`);
  fs.writeFileSync(`${root}/a`, `mine\n${BASE}`);
  expect((await run(`console.log(require("fs").readFileSync("a", "utf8"))`)).stdout).toBe(`mine\n${BASE}end\n`);

  const write = (text) => run(`require("fs").writeFileSync("a", ${JSON.stringify(text)})`);
  const planned = async ({ plan }) => Buffer.from(await runtime.readFile("a", { plan: plan.id })).toString();
  fs.writeFileSync(`${root}/a`, `yours\n${BASE}`);
  for (const end of ["first", "second"])
    expect(await planned(await write(`mine\n${BASE}${end}`))).toBe(`yours\n${BASE}${end}`);
  await run(`require("fs").readFileSync("a")`);
  const last = await write(BASE);
  expect([await planned(last), (await runtime.commit(last.plan.id)).error]).toEqual([BASE, null]);
});

test("after a conflict, the model restores the file and does its change again", async () => {
  const { runtime, root, call, text, plan, read } = await setUpTools({ a: BASE });
  await call("bash", { command: "sed -i s/top/TOP/ a; echo b > b" });
  fs.writeFileSync(`${root}/a`, BASE.replace("top", "top mine"));
  expect(await text("ls")).toMatch(/Conflict: the user changed a too. Both changed the same lines/);
  expect(await text("ls")).not.toContain("Conflict");
  expect((await call("restore", { path: "/workspace/a" })).ok).toBe(true);
  await call("edit", edit("top mine", "TOP mine"));
  expect((await runtime.commit(plan().id)).error).toBeNull();
  expect([read("a"), read("b")]).toEqual([BASE.replace("top", "TOP mine"), "b\n"]);
});

test("restore takes back a new file with its folders, a deletion and a move", async () => {
  const { call, operations } = await setUpTools({ gone: "g", old: "o" });
  await call("bash", { command: "mkdir -p x/y; echo n > x/y/new; rm gone; mv old moved; echo k > kept" });
  for (const path of ["x/y/new", "gone", "moved"]) expect((await call("restore", { path })).ok).toBe(true);
  expect([operations(), (await call("restore", { path: "../gone" })).ok]).toEqual([["create kept"], false]);
});

test("restore cannot drop a change that its actor could not have made", async () => {
  const policy = { rules: [{ actor: "script", action: "fs.*", verdict: "allow" }] };
  const { runtime } = await setUpTools({}, { policy });
  const workbench = runtime.workbench();
  await runtime.run({ workbench, code: `require("fs").writeFileSync("a", "a")` });
  const { tools } = await runtime.tools({ workbench });
  const { refusals } = await tools.find(({ name }) => name === "restore").call({ path: "a" });
  expect([refusals.length, workbench.isEmpty]).toEqual([1, false]);
});

test("a hunk that is rejected in an older plan does not take a person's merged edit with it", async () => {
  const lines = (changed) => Array.from({ length: 30 }, (_, n) => `${changed[n] ?? n}\n`).join("");
  const { runtime, root, call, plan, read } = await setUpTools({ a: lines({}) });
  await call("write", { path: "a", content: lines({ 0: "kept", 20: "rejected" }) });
  const older = plan().id;
  fs.writeFileSync(`${root}/a`, lines({ 22: "mine" }));
  await call("read", { path: "a" });
  await call("edit", edit("21", "newer"));
  await runtime.reject(older, "1.2", { because: "no" });
  await call("read", { path: "a" });
  expect([(await runtime.commit(plan().id)).error, read("a")]).toEqual([null, lines({ 0: "kept", 22: "mine" })]);
});

test("a rewrite from an old sight of a file cannot undo a person's edit, whatever was committed between", async () => {
  const names = ["read", "plain", "written", "reread", "edited", "unused"];
  const { runtime, root, call, plan, read } = await setUpTools(Object.fromEntries(names.map((n) => [n, BASE])));
  for (const path of names) if (path !== "written") await call("read", { path });
  await call("write", { path: "written", content: BASE.replace("top", "TOP") });
  await runtime.commit(plan().id);
  for (const path of names) fs.appendFileSync(`${root}/${path}`, "mine\n");
  await call("read", { path: "reread" });
  await call("edit", { ...edit("top", "TOP"), path: "edited" });
  await call("bash", { command: "echo new > plain" });
  for (const path of ["read", "written", "reread"]) await call("write", { path, content: "new\n" });
  const { changedTargets, changedInputs } = await runtime.revalidate(plan().id);
  expect([changedTargets.sort(), changedInputs]).toEqual([["plain", "read", "written"], []]);

  for (const path of changedTargets) await call("restore", { path });
  await call("write", { path: "plain", content: "new\n" });
  const { id } = plan();
  expect([(await runtime.commit(id)).error, read("read")]).toEqual([null, `${BASE}mine\n`]);
  await call("ls");
  await runtime.undo(id);
  await call("write", { path: "plain", content: "again\n" });
  expect((await runtime.commit(plan().id)).error).toBeNull();

  await call("read", { path: "unused" });
  fs.appendFileSync(`${root}/unused`, "more\n");
  await call("write", { path: "unused", content: "new\n" });
  expect((await runtime.commit(plan().id)).error?.code).toBe("PLAN_STALE");
});
