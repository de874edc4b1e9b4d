import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { folder } from "../support/folders.ts";
import { setUp } from "../support/runtime.ts";

const FILES = { backup: "copy", "inbox/a.csv": "a", "inbox/b.csv": "b", "v1/x": "1", "v2/x": "1" };
const PRELUDE = `const fs = require("fs"), attempt = (look) => { try { look() } catch {} };`;

/** What a person does to the workspace meanwhile. */
const by = (root) => ({
  at: (name) => path.join(root, name),
  write(name, text = "other") {
    fs.mkdirSync(path.dirname(path.join(root, name)), { recursive: true });
    fs.writeFileSync(path.join(root, name), text);
  },
  remove: (name) => fs.rmSync(path.join(root, name), { recursive: true }),
  touch: (name) => fs.utimesSync(path.join(root, name), 1, 1),
  relink(name, target) {
    fs.rmSync(path.join(root, name), { force: true });
    fs.symlinkSync(target, path.join(root, name));
  },
});

const CASES = [
  [`fs.existsSync("backup")`, (p) => p.remove("backup"), ["backup"]],
  [`fs.existsSync("backup")`, (p) => [p.remove("backup"), p.write("backup/in")], ["backup"]],
  [`fs.accessSync("backup")`, (p) => p.remove("backup"), ["backup"]],
  [
    `fs.existsSync("backup/."); fs.existsSync("backup/../v1")`,
    (p) => [p.remove("backup"), p.write("backup/in")],
    ["backup"],
  ],
  [`fs.existsSync("lock")`, (p) => p.write("lock"), ["lock"]],
  [`fs.existsSync("far/away/lock")`, (p) => p.write("far/away/lock"), ["far/away/lock"]],
  [`attempt(() => fs.readFileSync("settings"))`, (p) => p.write("settings"), ["settings"]],
  [`attempt(() => fs.mkdirSync("v1"))`, (p) => p.remove("v1"), ["v1"]],
  [`attempt(() => fs.writeFileSync("backup", "", { flag: "wx" }))`, (p) => p.remove("backup"), ["backup"]],
  [`fs.statSync("backup")`, (p) => p.write("backup", ""), ["backup"]],
  [`fs.statSync("backup")`, (p) => fs.chmodSync(p.at("backup"), 0o600), ["backup"]],
  [`fs.fstatSync(fs.openSync("backup"))`, (p) => p.touch("backup"), ["backup"]],
  [`fs.statSync("backup"); fs.rmSync("backup")`, (p) => p.touch("backup"), ["backup"]],
  [`fs.readdirSync("inbox")`, (p) => [p.write("inbox/c.csv"), p.remove("inbox/a.csv")], ["inbox/a.csv", "inbox/c.csv"]],
  [`fs.readdirSync(".")`, (p) => p.write("new"), ["new"]],
  [
    `for (const f of fs.globSync("inbox/*.csv")) fs.renameSync(f, f + "x")`,
    (p) => p.write("inbox/c.csv"),
    ["inbox/c.csv"],
  ],
  [`fs.mkdirSync("made"); fs.readdirSync("made")`, (p) => p.write("made/theirs"), ["made/theirs"]],
  [`fs.readFileSync("current/x")`, (p) => p.relink("current", "v2"), ["current"]],
  [`fs.readlinkSync("current")`, (p) => p.relink("current", "v2"), ["current"]],
  [`for (let n = 0; n < 10_100; n++) fs.existsSync("inbox/" + n)`, (p) => p.write("inbox/10099"), ["inbox/10099"]],

  [`fs.existsSync("backup")`, (p) => p.write("backup", "it has grown"), []],
  [`fs.readFileSync("backup")`, (p) => p.touch("backup"), []],
  [
    `fs.copyFileSync("backup", "copy"); fs.cpSync("v1", "v3", { recursive: true })`,
    (p) => [p.touch("backup"), p.touch("v1/x")],
    [],
  ],
  [`fs.realpathSync("backup"); fs.realpathSync("v1/../backup")`, (p) => p.write("backup"), []],
  [`fs.statSync("inbox")`, (p) => p.write("inbox/c.csv"), []],
  [`fs.readdirSync("inbox", { withFileTypes: true })`, (p) => p.write("inbox/a.csv"), []],
  [`fs.existsSync("made") || fs.mkdirSync("made"); fs.readdirSync(".")`, (p) => fs.mkdirSync(p.at("made")), []],
  [
    `attempt(() => require("optional")); attempt(() => require("./v1"))`,
    (p) => [p.write("package.json", "{}"), p.write("node_modules/a")],
    [],
  ],
  [`fs.existsSync("/tmp/x"); fs.readdirSync("/"); fs.statSync("/tmp")`, (p) => p.write("tmp/x"), []],
  [
    `fs.rmSync("inbox", { recursive: true }); fs.mkdirSync("inbox"); fs.renameSync("v1", "v3"); fs.writeFileSync("v3/y", "");
     for (const name of [...fs.readdirSync(".", { recursive: true }), "inbox/a.csv", "v1/x"]) attempt(() => fs.statSync(name))`,
    () => {},
    [],
  ],
];

test("what a script checked, statted or listed is an input, and nothing else is", async () => {
  const { runtime, root } = await setUp();
  const person = by(root);
  for (const [code, meanwhile, changedInputs] of CASES) {
    for (const name of fs.readdirSync(root)) person.remove(name);
    for (const [name, text] of Object.entries(FILES)) person.write(name, text);
    person.relink("current", "v1");
    const { plan, error } = await runtime.run({ code: `${PRELUDE} ${code}; fs.writeFileSync("out", "")` });
    expect([error, (await runtime.revalidate(plan.id)).error], code).toEqual([null, null]);
    meanwhile(person);
    expect.soft(await runtime.revalidate(plan.id), code).toMatchObject({ changedTargets: [], changedInputs });
  }
});

test("a commit is refused once the backup is gone, unless the reviewer accepts that", async () => {
  const { runtime, root } = await setUp({ data: "data", backup: "data" });
  const { plan } = await runtime.run({ code: `${PRELUDE} if (fs.existsSync("backup")) fs.rmSync("data")` });
  by(root).remove("backup");
  expect((await runtime.commit(plan.id)).error).toMatchObject({
    code: "PLAN_STALE",
    message: expect.stringContaining("backup"),
  });
  expect(fs.readdirSync(root)).toEqual(["data"]);
  expect((await runtime.commit(plan.id, { acceptChangedInputs: true })).ok).toBe(true);
});

test.each([
  ["ls", { path: "inbox" }, []],
  ["find", { pattern: "*.csv" }, []],
  ["grep", { pattern: "nothing" }, []],
  ["read", { path: "inbox/c.csv" }, []],
  ["write", { path: "inbox/mine.csv", content: "" }, []],
  ["bash", { command: "ls -l inbox; test -f backup" }, []],
  ["run_code", { code: `${PRELUDE} fs.readdirSync("inbox")` }, []],
  ["bash", { command: 'for f in inbox/*.csv; do mv "$f" "$f.done"; done' }, ["inbox/c.csv"]],
  ["bash", { command: "[ -f backup ] && rm v1/x" }, ["backup"]],
  ["run_code", { code: `${PRELUDE} if (fs.existsSync("backup")) fs.rmSync("v1/x")` }, ["backup"]],
])("a model's call to %s with %j relies on %j", async (name, input, changedInputs) => {
  const { runtime, root } = await setUp(FILES);
  const { tools, plan } = await runtime.tools();
  await tools.find((tool) => tool.name === name).call(input);
  await tools.find((tool) => tool.name === "write").call({ path: "out", content: "" });
  by(root).write("inbox/c.csv");
  by(root).remove("backup");
  expect(await runtime.revalidate(plan().id)).toMatchObject({ changedTargets: [], changedInputs });
});

test("an agent's condition is an input of its plan", async () => {
  const { runtime, root } = await setUp({
    ...FILES,
    "tidy.pia": `pia: 2\nname: tidy\ncoverage: tidies\nreversibility: reversible\nschedule: { timer: 60000 }
skills:\n  - { name: tidy, when: "js:isSafe", does: "js:tidy", verify: "js:isSafe", posture: sandboxed }`,
    "tidy.js": `import fs from "node:fs";
      export const isSafe = () => fs.existsSync("backup");
      export const tidy = () => fs.rmSync("v1/x");`,
  });
  const { plan } = await runtime.run({ file: "tidy.pia" });
  by(root).remove("backup");
  expect((await runtime.revalidate(plan.id)).changedInputs).toEqual(["backup"]);
});

test("a workflow's checks are inputs of its plan", async () => {
  const { runtime, root } = await setUp(
    {
      ...FILES,
      "tidy.yon": `@DOC ver=2.0 | id=tidy | title=Tidy | kind=workflow
@STEP n:int=1 | rid=check | op=std:fs.exists@v1 | args=[path=backup]
@STEP n:int=2 | rid=list | op=std:fs.list@v1 | args=[path=inbox]
@STEP n:int=3 | rid=make | op=std:fs.mkdir@v1 | args=[path=out]`,
    },
    { policy: { rules: [{ action: "fs.*", verdict: "allow" }] } },
  );
  const { plan } = await runtime.run({ file: "tidy.yon" });
  by(root).remove("backup");
  by(root).write("inbox/c.csv");
  expect((await runtime.revalidate(plan.id)).changedInputs.sort()).toEqual(["backup", "inbox/c.csv"]);
});

test("a workbench's own commit changes none of its inputs, and a person's file still does", async () => {
  const { runtime, root } = await setUp(FILES);
  const workbench = runtime.workbench();
  const run = async (code) => (await runtime.run({ code: PRELUDE + code, workbench })).plan.id;
  const look = `fs.readdirSync("inbox"); fs.existsSync("inbox/c.csv"); fs.statSync("inbox/b.csv");`;
  const first = await run(`${look} fs.renameSync("inbox/a.csv", "inbox/c.csv"); fs.appendFileSync("inbox/b.csv", "!")`);
  await run(`${look} fs.writeFileSync("out", "")`);
  expect((await runtime.commit(first)).error).toBeNull();
  const rest = workbench.publish().id;
  expect((await runtime.revalidate(rest)).error).toBeNull();
  by(root).write("inbox/d.csv");
  expect((await runtime.revalidate(rest)).changedInputs).toEqual(["inbox/d.csv"]);
});

test("with nothing pending, a workbench relies on its latest look", async () => {
  const { runtime, root } = await setUp(FILES);
  const workbench = runtime.workbench();
  const run = (code) => runtime.run({ code: `${PRELUDE} fs.readdirSync("inbox"); ${code}`, workbench });
  await run("");
  by(root).write("inbox/c.csv");
  expect((await runtime.revalidate((await run(`fs.writeFileSync("out", "")`)).plan.id)).error).toBeNull();
});

test("a state folder in the workspace makes no plan stale", async () => {
  const root = folder(FILES);
  const { runtime } = await setUp({}, { root, state: path.join(root, "var/state") });
  const code = `${PRELUDE} for (const name of fs.readdirSync(".", { recursive: true })) fs.statSync(name); fs.writeFileSync("out", "")`;
  await runtime.run({ code });
  expect((await runtime.commit((await runtime.run({ code })).plan.id)).error).toBeNull();
});
