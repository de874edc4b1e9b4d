import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { folder, snapshot } from "../../support/folders.ts";
import { setUp } from "../../support/runtime.ts";
import { agent, COUNT, GARDENER, SCRIBE, SCRIBE_CODE, SCRIBE_FILES, write } from "./fixtures.ts";

const WRITE_ANYWHERE = { action: "fs.write", verdict: "allow" };

test("a tick takes each skill through when, governance, does and verify", async () => {
  const { runtime } = await setUp({
    "a.pia": GARDENER,
    "idle.pia": GARDENER.replace("gardener", "idle").replace("when: fact soil is dry", "when: fact soil is gone"),
    ...agent("again", { when: "fact a b c", does: "learn a b c", verify: "fact a b c" }, "", {
      more: "memory: [a b c]",
    }),
    ...agent("picky", { does: "forget a likes c" }, "", { more: "memory: [a likes c, a fears c]" }),
  });
  const watered = await runtime.run({ file: "a.pia" });
  expect(watered).toMatchObject({
    ok: true,
    value: 1,
    plan: null,
    trace: [{ skill: "water", decision: "ran", verified: true }],
  });
  expect(watered.memory.map((fact) => fact.join(" "))).toEqual(["soil is dry", "soil is watered"]);
  expect(await runtime.log({ kind: "decision" })).toMatchObject([{ actor: "project:gardener", action: "open-tap" }]);

  const idle = { ok: true, value: 0, trace: [{ decision: "skipped" }], memory: [["soil", "is", "dry"]] };
  expect(await runtime.run({ file: "idle.pia" })).toMatchObject(idle);
  expect(await runtime.run({ file: "bots/again.pia" })).toMatchObject({ value: 1, changed: false });
  expect((await runtime.run({ file: "bots/picky.pia" })).memory).toEqual([["a", "fears", "c"]]);
});

test("the file's governance refuses an undeclared risk, a missing grant and too little authority", async () => {
  const edits = {
    "pia-risk": ["open-tap: 2", "other: 2"],
    "pia-permission": ["- open-tap", "- other"],
    "pia-authority": ["delegated", "advisory"],
  };
  const { runtime, root } = await setUp();
  for (const [rule, [from, to]] of Object.entries(edits)) {
    write(root, { "a.pia": GARDENER.replace(from, to) });
    expect(await runtime.run({ file: "a.pia" })).toMatchObject({
      ok: false,
      error: { code: "REFUSED_BY_GATE" },
      refusals: [{ rule, action: "open-tap" }],
      trace: [{ decision: "refused" }],
      memory: [["soil", "is", "dry"]],
    });
  }
});

test("an agent verifies and believes its work, the workbench holds it, and the disk waits for a commit", async () => {
  const policy = { actors: { model: { kind: "llm" }, clerk: { kind: "pi" } }, rules: [WRITE_ANYWHERE] };
  const { runtime, root, read } = await setUp(SCRIBE_FILES, { policy });
  const before = snapshot(root);
  const { value, memory, plan } = await runtime.run({ file: "bots/scribe.pia" });
  expect([value, memory]).toEqual([1, [["note", "is", "written"]]]);
  expect(plan.operations).toMatchObject([{ kind: "create", path: "note.txt" }]);
  expect((await runtime.show(plan.id)).narration.join()).toContain("note.txt");

  expect(await runtime.mayCommit(plan.id, { actor: "model" })).toMatchObject({
    ok: false,
    reason: expect.stringMatching(/effectful/),
  });
  const outOfScope = await runtime.commit(plan.id, { actor: "clerk", under: ["elsewhere"] });
  expect(outOfScope).toMatchObject({ committed: 0, error: { code: "REFUSED_BY_SCOPE" } });
  expect(snapshot(root)).toEqual(before);

  expect(await runtime.commit(plan.id, { actor: "clerk", under: ["."] })).toMatchObject({ ok: true, committed: 1 });
  expect(read("note.txt")).toBe("hello");
  expect(await runtime.log({ kind: "commit", plan: plan.id })).toContainEqual(
    expect.objectContaining({ outcome: "committed" }),
  );
});

test("a skill that does not end well leaves neither facts nor file changes, and later skills go on", async () => {
  const code = `const begin = (memory, name) => { fs.writeFileSync(name, ""); memory.learn(name, "was", "begun"); };
    export const throws = (memory) => { begin(memory, "throws"); throw new Error("boom"); };
    export const exits = (memory) => { begin(memory, "exits"); process.exit(0); };
    export const spins = (memory) => { begin(memory, "spins"); for (;;); };
    export const hoards = (memory) => { begin(memory, "hoards"); memory.learn("a", "b", "c".repeat(5e6)); };
    export const doubtful = (memory) => begin(memory, "doubtful");
    export const works = async (memory) => { await null; begin(memory, "works"); };
    export const no = () => false;`;
  const skills = [
    ...["throws", "exits", "spins", "hoards"].map((name) => ({ does: `js:${name}` })),
    { does: "js:doubtful", verify: "fact never was true" },
    { does: "js:doubtful", verify: "js:no" },
    { does: "learn verb was begun", verify: "js:no" },
    { does: "js:works", verify: "fact works was begun" },
  ];
  const { runtime } = await setUp(agent("mixed", skills, code, { more: "limits:\n  timeoutMs: 1500" }));
  const result = await runtime.run({ file: "bots/mixed.pia" });
  expect(result.trace.map(({ decision }) => decision).join()).toBe("failed,failed,failed,failed,ran,ran,ran,ran");
  expect(result).toMatchObject({
    ok: false,
    value: 1,
    error: { message: expect.stringMatching(/boom/) },
    memory: [["works", "was", "begun"]],
  });
  expect(result.plan.operations).toMatchObject([{ path: "works" }]);
});

test("a when function can change neither files nor memory", async () => {
  const code = `export const writes = () => fs.writeFileSync("x", "") ?? true;
    export const learns = (memory) => memory.learn("a", "b", "c") ?? true;
    export const recalls = (memory) => memory.recall("nothing", "here");`;
  const skills = ["writes", "learns", "recalls"].map((name) => ({ when: `js:${name}`, does: "learn it did run" }));
  const { runtime } = await setUp(agent("asker", skills, code));
  const { trace, memory, plan } = await runtime.run({ file: "bots/asker.pia" });
  expect([trace.map(({ decision }) => decision), memory, plan]).toEqual([["failed", "failed", "skipped"], [], null]);
});

test("a function must exist at load, and looking for it runs nothing on the host", async () => {
  const marker = path.join(folder(), "ran");
  const { runtime, root } = await setUp({
    ...agent(
      "absent",
      { when: "js:Here", does: "js:gone", verify: "js:value" },
      "export function here() {}\nexport const value = 1;",
    ),
    ...agent("broken", { does: "js:go" }, "export function go( {"),
    ...agent(
      "eager",
      { does: "js:go" },
      `try { fs.writeFileSync("${marker}", ""); } catch {}\nfs.writeFileSync("x", "");\nexport function go() {}`,
    ),
    "alone.pia": SCRIBE,
    "common.pia": SCRIBE,
    "common.js": "module.exports = { Write() {} };",
  });
  const before = snapshot(root);
  const messages = async (file) =>
    (await runtime.check(file)).findings.map(({ rule, message }) => `${rule} ${message}`);
  const missing = (pattern) => expect.stringMatching(new RegExp(`^pia-undeclared-closure .*${pattern}`, "s"));
  expect(await messages("bots/absent.pia")).toEqual([missing("'gone'.*here"), missing("'value'")]);
  expect(await messages("bots/broken.pia")).toEqual([missing("broken.js does not load")]);
  expect(await messages("alone.pia")).toEqual([missing("no alone.ts or alone.js")]);
  expect([...(await messages("bots/eager.pia")), ...(await messages("common.pia"))]).toEqual([]);
  expect([fs.existsSync(marker), snapshot(root), await runtime.plans()]).toEqual([false, before, []]);
  await expect(runtime.run({ file: "alone.pia" })).rejects.toMatchObject({
    code: "INVALID_FILE",
    findings: [{ line: 10 }],
  });
});

test("a module that is a link to a secret is not read", async () => {
  const { runtime, root } = await setUp({ "a.pia": SCRIBE, ".env": "TOKEN=hunter2 !" });
  fs.symlinkSync(".env", path.join(root, "a.js"));
  expect((await runtime.check("a.pia")).findings).toMatchObject([
    { message: expect.stringMatching(/there is no a.ts or a.js/) },
  ]);
});

test("a file can only narrow what the host grants: an agent in the workspace is project:NAME", async () => {
  const boastful = `${SCRIBE}governance:\n  authority: emergency_override\n  grants: fs.write\n`;
  const helped = 'export { Write } from "./lib/write.ts";';
  const outside = folder({ "scribe.pia": SCRIBE, "scribe.js": helped, "lib/write.ts": SCRIBE_CODE });
  write(outside, { "host.pia": SCRIBE.replace("scribe", "host"), "host.ts": SCRIBE_CODE });
  const policy = { rules: ["scribe", "host"].map((actor) => ({ actor, ...WRITE_ANYWHERE })) };
  const { runtime, root } = await setUp({ ...SCRIBE_FILES, "bots/scribe.pia": boastful }, { policy });
  fs.symlinkSync(path.join(root, "bots/scribe.pia"), path.join(outside, "link.pia"));

  const refused = { ok: false, plan: null, refusals: [{ action: "fs.write" }] };
  for (const file of ["bots/scribe.pia", path.join(outside, "link.pia")]) {
    expect(await runtime.run({ file })).toMatchObject({ ...refused, actor: "project:scribe" });
  }
  expect(await runtime.run({ file: path.join(outside, "host.pia") })).toMatchObject({
    ...refused,
    actor: "project:host",
  });
  expect(await runtime.run({ file: path.join(outside, "scribe.pia") })).toMatchObject({ ok: true, actor: "scribe" });
});

test("an agent above the workspace cannot import its way round the gate", async () => {
  const code = 'import key from "./work/secrets.json";\nexport const Write = (m) => m.learn("key", "is", key);';
  const above = folder({ "scribe.pia": SCRIBE, "scribe.js": code, "work/secrets.json": '"hunter2"' });
  const { runtime } = await setUp({}, { root: path.join(above, "work") });
  const { findings } = await runtime.check(path.join(above, "scribe.pia"));
  expect(findings).toMatchObject([{ message: expect.stringContaining("does not load") }]);
});

test("a file can only narrow what the host grants: its limits never raise the host's", async () => {
  const code = 'export function go() { for (const name of "abc") fs.writeFileSync(name, ""); }';
  const files = (name, most) => agent(name, { does: "js:go" }, code, { more: `limits:\n  writeFiles: ${most}` });
  const { runtime } = await setUp({ ...files("modest", 2), ...files("greedy", 100) });
  expect((await runtime.run({ file: "bots/modest.pia" })).error.code).toBe("QUOTA_EXCEEDED");
  expect((await runtime.run({ file: "bots/greedy.pia", limits: { writeFiles: 2 } })).error.code).toBe("QUOTA_EXCEEDED");
  expect((await runtime.run({ file: "bots/greedy.pia" })).ok).toBe(true);
});

test("an agent never overlaps itself, in one runtime or across two", async () => {
  const { runtime, root, state } = await setUp(agent("counter", { does: "js:count" }, COUNT));
  const other = (await setUp({}, { root, state })).runtime;
  const results = await Promise.all(
    [runtime, other, runtime, other, runtime, other].map((each) => each.run({ file: "bots/counter.pia" })),
  );
  expect(results.map(({ memory }) => memory[0][2]).sort()).toEqual(["1", "2", "3", "4", "5", "6"]);
});
