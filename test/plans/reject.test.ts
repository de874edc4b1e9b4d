import fs from "node:fs";
import path from "node:path";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { setUp } from "../support/runtime.ts";

const PRELUDE = `const fs = require("fs"), read = (name) => fs.readFileSync(name, "utf8");`;
const numbers = (from, to) => Array.from({ length: to - from }, (_, n) => `line ${from + n}\n`).join("");

/** A workspace with a lasting workbench, on which each script has run in turn. */
async function after(files, ...scripts) {
  const world = await setUp(files);
  const { runtime } = world;
  const workbench = runtime.workbench();
  const run = async (code) => {
    const { error, plan } = await runtime.run({ code: PRELUDE + code, workbench });
    expect(error).toBeNull();
    return plan?.id;
  };
  let id = "";
  for (const script of scripts) id = await run(script);
  const { operations } = await runtime.show(id);
  const reject = (step, options = {}) =>
    runtime.reject(id, operations.find(({ text }) => text.startsWith(step)).n, { because: "no", ...options });
  const goesWith = async (step, options?) =>
    (await reject(step, { dryRun: true, ...options })).dependents.map(({ kind, path }) => `${kind} ${path}`);
  return { ...world, id, run, reject, goesWith, workbench, steps: operations.map(({ text }) => text) };
}

test("rejecting a folder's removal keeps all that is in it, and rejecting one file keeps only that", async () => {
  const files = { "notes/a": "a", "notes/b": "b", "notes/old/c": "c", "notes/d": "d", "notes.txt": "x" };
  const { goesWith } = await after(
    files,
    `fs.renameSync("notes/d", "d"); fs.rmSync("notes", { recursive: true }); fs.rmSync("notes.txt")`,
  );
  expect(await goesWith("rmdir notes/")).toEqual([
    "delete notes/a",
    "delete notes/b",
    "rmdir notes/old",
    "delete notes/old/c",
  ]);
  expect(await goesWith("rmdir notes/old")).toEqual(["rmdir notes", "delete notes/old/c"]);
  expect(await goesWith("delete notes/a")).toEqual(["rmdir notes"]);
  expect(await goesWith("rmdir notes/", { only: true })).toEqual([]);
});

const ARCHIVE = `
  fs.mkdirSync("archive", { recursive: true });
  fs.appendFileSync("archive/all", read("emptied") + read("gone") + read("trimmed").slice(0, 4) + read("replaced"));
  fs.writeFileSync("emptied", "");
  fs.rmSync("gone");
  fs.writeFileSync("trimmed", read("trimmed").slice(4));
  fs.renameSync("fresh", "replaced");
  fs.rmSync("unread");
  fs.writeFileSync("reworded", read("reworded").replace("hello", "hi!"));`;
const LOGS = {
  emptied: "e\n",
  gone: "g\n",
  trimmed: "old\nnew\n",
  replaced: "r\n",
  fresh: "f\n",
  unread: "u",
  reworded: "hello",
};
const SAFEGUARDS = ["overwrite emptied", "delete gone", "move replaced", "overwrite trimmed"];

test("with a new file go its run's deletions of what it read, and its edits that only remove text", async () => {
  const { goesWith, reject, runtime, read, id } = await after(LOGS, ARCHIVE);
  expect(await goesWith("create archive/all")).toEqual(SAFEGUARDS);
  expect(await goesWith("overwrite reworded")).toEqual([]);
  expect(await goesWith("overwrite trimmed")).toEqual([]);
  expect((await runtime.show(id)).status).toBe("pending");

  const { plan, dependents } = await reject("mkdir archive");
  expect(dependents.map(({ safeguard }) => safeguard)).toEqual([undefined, true, true, true, true]);
  expect((await runtime.commit(plan.id)).error).toBeNull();
  expect(["emptied", "gone", "trimmed", "replaced", "reworded"].map(read)).toEqual([
    "e\n",
    "g\n",
    "old\nnew\n",
    "r\n",
    "hi!",
  ]);
});

test("rejecting an append to an archive keeps the files whose text it took in", async () => {
  const { goesWith } = await after({ ...LOGS, "archive/all": "earlier\n" }, ARCHIVE);
  expect(await goesWith("overwrite archive/all")).toEqual(SAFEGUARDS);
});

test("a rejection with `only` takes no safeguards with it, and the workbench follows", async () => {
  const { reject, run, runtime } = await after(LOGS, ARCHIVE);
  const { plan, dependents } = await reject("create archive/all", { only: true });
  expect([dependents, plan.operations.length]).toEqual([[], 7]);
  expect((await runtime.show(await run(`fs.writeFileSync("more", "")`))).count).toBe(8);
});

test("with lines that were moved goes the edit that lost them, whatever else it does", async () => {
  const { goesWith } = await after(
    { source: "keep\n  moved\n}\n", other: "stays\n}\n", target: "a longer text\n" },
    `fs.writeFileSync("target", "moved\\n}\\n"); fs.writeFileSync("source", "keep\\nsee target\\n"); fs.writeFileSync("other", "else")`,
  );
  expect(await goesWith("overwrite target")).toEqual(["overwrite source"]);
});

test("with a backup goes the edit of its original", async () => {
  const { goesWith } = await after(
    { conf: "a=1" },
    `fs.copyFileSync("conf", "conf.1"); fs.writeFileSync("conf", "a=22")`,
  );
  expect(await goesWith("create conf.1")).toEqual(["overwrite conf"]);
});

test("text is followed from run to run, and another run's work stays", async () => {
  const { goesWith } = await after(
    { before: "1", carried: "2", cut: "3 4", packed: "5", later: "6" },
    `read("before"); fs.rmSync("before")`,
    `read("carried"); read("cut")`,
    `fs.writeFileSync("cut", "3")`,
    `fs.writeFileSync("draft", "2, 4 and " + read("packed")); fs.rmSync("packed")`,
    `fs.renameSync("draft", "summary")`,
    `fs.rmSync("carried")`,
    `read("later"); fs.rmSync("later")`,
  );
  expect(await goesWith("create summary")).toEqual(["delete carried", "overwrite cut", "delete packed"]);
});

test("text is followed through a file that the plan no longer shows", async () => {
  const { goesWith } = await after(
    { a: "one\n", b: "two\nthree\n" },
    `fs.writeFileSync("temporary", read("a")); read("b"); fs.rmSync("a"); fs.rmSync("b")`,
    `fs.writeFileSync("all", read("temporary") + "two\\nand much more")`,
    `fs.rmSync("temporary")`,
  );
  expect(await goesWith("create all")).toEqual(["delete a"]);
});

test("a deletion that came after the reviewed plan is taken back too", async () => {
  const { run, reject, workbench } = await after({ log: "text" }, `fs.writeFileSync("archive", btoa(read("log")))`);
  await run(`fs.rmSync("log"); fs.mkdirSync("other")`);
  await reject("create archive");
  expect(workbench.publish().operations).toMatchObject([{ path: "other" }]);
});

test("rejecting the shipped archiver's archive keeps the log, and rejecting its index keeps the rest", async () => {
  const example = (name) => fs.readFileSync(path.join(import.meta.dirname, "../../agents", name), "utf8");
  const agent = Object.fromEntries(["log-archiver.pia", "log-archiver.js"].map((name) => [name, example(name)]));
  const { runtime } = await setUp({ ...agent, "logs/app.log": "2001-01-01 a\n2001-02-01 b\n" });
  const { plan } = await runtime.run({ file: "log-archiver.pia" });
  const goesWith = async (name) => {
    const n = plan.operations.findIndex((step) => step.path === `logs/archive/${name}`) + 1;
    return (await runtime.reject(plan.id, n, { dryRun: true })).dependents.map((step) => step.path);
  };
  expect([await goesWith("2001-01-app.log"), await goesWith("README.md")]).toEqual([["logs/app.log"], []]);
});

test.each([
  ["a rename, then an edit", [`fs.renameSync("old", "new"); fs.writeFileSync("new", read("new") + "more\\n")`]],
  ["an append, then a rename", [`fs.appendFileSync("old", "more\\n")`, `fs.renameSync("old", "new")`]],
  [
    "two renames",
    [`fs.renameSync("old", "mid")`, `fs.appendFileSync("mid", "more\\n")`, `fs.renameSync("mid", "new")`],
  ],
  ["a new file and a deletion", [`fs.writeFileSync("new", read("old") + "more\\n"); fs.rmSync("old")`]],
  ["the same in two runs", [`fs.writeFileSync("new", read("old") + "more\\n")`, `fs.rmSync("old")`]],
  ["the deletion first", [`read("old"); fs.rmSync("old")`, `fs.writeFileSync("new", \`${numbers(0, 9)}more\n\`)`]],
])("a rename with changes is one step: %s", async (_, scripts) => {
  const { runtime, id, steps, read, root } = await after({ old: numbers(0, 9) }, ...scripts);
  expect(steps).toEqual(["move old -> new (with changes, 68 bytes)"]);
  expect(await runtime.diffs(id)).toMatchObject([{ hunks: [{ lines: [" line 6", " line 7", " line 8", "+more"] }] }]);
  expect(await runtime.patch(id)).toMatch(/rename from old\nrename to new\n.*\n--- a\/old\n\+\+\+ b\/new\n/);
  expect((await runtime.commit(id)).error).toBeNull();
  expect([fs.readdirSync(root), read("new")]).toEqual([["new"], `${numbers(0, 9)}more\n`]);
  expect((await runtime.undo(id)).error).toBeNull();
  expect([fs.readdirSync(root), read("old")]).toEqual([["old"], numbers(0, 9)]);
});

test("each new file is paired with the one most like it, if they share half", async () => {
  const { steps } = await after(
    { a: numbers(10, 30), b: numbers(15, 35), c: numbers(50, 70) },
    `for (const name of "abc") { read(name); fs.rmSync(name) }
     fs.writeFileSync("x", \`${numbers(16, 36)}\`); fs.writeFileSync("y", \`${numbers(9, 29)}\`); fs.writeFileSync("z", \`${numbers(61, 81)}\`)`,
  );
  expect(steps.map((step) => step.split(" (")[0])).toEqual(["delete c", "move b -> x", "move a -> y", "create z"]);
});

test("files that are merged into a new one are no rename, and stay if it is rejected", async () => {
  const { steps, goesWith } = await after(
    { a: numbers(10, 30), b: numbers(40, 42) },
    `fs.writeFileSync("all", read("a") + read("b")); fs.rmSync("a"); fs.rmSync("b")`,
  );
  expect(steps.map((step) => step.split(" (")[0])).toEqual(["delete a", "create all", "delete b"]);
  expect(await goesWith("create all")).toEqual(["delete a", "delete b"]);
});

test("a new file that is shown as a move has the safeguards of a new file", async () => {
  const { goesWith } = await after(
    { a: numbers(10, 30), b: "text" },
    `fs.writeFileSync("new", read("a").slice(16) + btoa(read("b"))); fs.rmSync("a"); fs.rmSync("b")`,
  );
  expect(await goesWith("move a -> new")).toEqual(["delete b"]);
});

test("a rename hides no edit from the summary, the risks or a commit's scope", async () => {
  const { runtime, id, reject } = await after({ old: "text" }, `fs.renameSync("old", "new"); fs.truncateSync("new")`);
  const { summary, risks } = await runtime.show(id);
  expect([summary, risks.map(({ kind }) => kind)]).toEqual([
    "move 1 file, edit 1 moved file",
    ["emptied", "overwrite", "move"],
  ]);
  const allows = async (...kinds) => (await runtime.mayCommit(id, { kinds })).ok;
  expect([await allows("move"), await allows("move", "overwrite"), await allows("create", "delete")]).toEqual([
    false,
    true,
    true,
  ]);
  expect((await reject("move")).plan).toBeNull();
});

test.each([false, true])(
  "after its edit is rejected, a file can be read and edited again (other work: %s)",
  async (hasMore) => {
    const { runtime, root, read } = await setUp({ "a.txt": "one\n" });
    const { tools, plan } = await runtime.tools();
    const call = async (name, input) =>
      expect((await tools.find((tool) => tool.name === name).call(input)).ok).toBe(true);
    const edit = async (oldText, newText) => {
      await call("read", { path: "a.txt" });
      await call("edit", { path: "a.txt", edits: [{ oldText, newText }] });
    };
    await edit("one", "two");
    if (hasMore) await call("write", { path: "b.txt", content: "b" });
    fs.writeFileSync(path.join(root, "a.txt"), "mine\n");
    const rest = (await runtime.reject(plan().id, 1, { because: "I did it myself" })).plan;
    if (rest) expect((await runtime.revalidate(rest.id)).error).toBeNull();
    await edit("mine", "ours");
    expect([(await runtime.commit(plan().id)).error, read("a.txt")]).toEqual([null, "ours\n"]);
  },
);

test("a rejected file stays an input of what was made from it, which a reviewer may accept", async () => {
  const script = `fs.writeFileSync("a", read("a") + "!"); fs.writeFileSync("length", String(read("a").length))`;
  const { runtime, root, reject, run } = await after({ a: "one" }, script);
  fs.writeFileSync(path.join(root, "a"), "mine");
  await reject("overwrite a", { only: true });
  const id = await run(`fs.writeFileSync("a", read("a") + "?")`);
  expect(await runtime.revalidate(id)).toMatchObject({ changedTargets: [], changedInputs: ["a"] });
});

/** Each keeps every line of the workspace somewhere, and each way to do so has two halves that may be two runs. */
const name = fc.constantFrom("a", "b", "c", "d/e", "d/f", "g/h", "new");
const ACTS = {
  rename: (from, to) => [`if (has(${from}) && !has(${to})) { room(${to}); fs.renameSync(${from}, ${to}) }`],
  extend: (from) => [`if (has(${from})) fs.appendFileSync(${from}, "note\\n")`],
  merge: (from, to) => [
    `if (has(${from})) { room(${to}); fs.appendFileSync(${to}, read(${from})) }`,
    `if (has(${from})) fs.rmSync(${from})`,
  ],
  rotate: (from, to) => [
    `if (has(${from})) { room(${to}); fs.appendFileSync(${to}, read(${from})) }`,
    `if (has(${from})) fs.truncateSync(${from})`,
  ],
  trim: (from, to) => [
    `if (has(${from})) { room(${to}); fs.appendFileSync(${to}, read(${from}).match(/.*\\n|/)[0]) }`,
    `if (has(${from})) fs.writeFileSync(${from}, read(${from}).replace(/.*\\n/, ""))`,
  ],
  pack: (_, to) => [
    `if (has("d") && !${to}.startsWith("d/")) { room(${to}); for (const name of fs.readdirSync("d")) fs.appendFileSync(${to}, read("d/" + name)) }`,
    `if (!${to}.startsWith("d/")) fs.rmSync("d", { recursive: true, force: true })`,
  ],
};
const HELPERS = `${PRELUDE} const has = fs.existsSync, room = (name) => fs.mkdirSync(require("path").dirname(name), { recursive: true });`;

test("no rejection loses a line that the whole plan keeps", async () => {
  const { runtime, root } = await setUp();
  const tree = Object.fromEntries(
    ["a", "b", "c", "d/e", "d/f"].map((file, n) => [file, numbers(n * 10, n * 10 + n + 1)]),
  );
  const act = fc.tuple(fc.constantFrom(...Object.keys(ACTS)), name, name).filter(([, from, to]) => from !== to);
  const property = fc.asyncProperty(
    fc.array(act, { minLength: 1, maxLength: 4 }),
    fc.boolean(),
    fc.array(fc.nat(), { minLength: 1, maxLength: 2 }),
    async (acts, inOneRun, picks) => {
      for (const entry of fs.readdirSync(root)) fs.rmSync(path.join(root, entry), { recursive: true });
      fs.mkdirSync(path.join(root, "d"));
      for (const [file, text] of Object.entries(tree)) fs.writeFileSync(path.join(root, file), text);
      const halves = acts.flatMap(([kind, from, to]) => ACTS[kind](`"${from}"`, `"${to}"`));
      const workbench = runtime.workbench();
      for (const code of inOneRun ? [halves.join(";")] : halves) {
        expect((await runtime.run({ code: HELPERS + code, workbench })).error).toBeNull();
      }
      let plan = workbench.publish();
      for (const pick of picks) {
        if (plan) plan = (await runtime.reject(plan.id, (pick % plan.operations.length) + 1, { because: "no" })).plan;
      }
      if (plan) expect((await runtime.commit(plan.id)).error).toBeNull();
      const files = fs.readdirSync(root, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
      const kept = files.map((file) => fs.readFileSync(path.join(file.parentPath, file.name), "utf8")).join("");
      expect(
        Object.values(tree)
          .join("")
          .match(/.*\n/g)
          .filter((line) => !kept.includes(line)),
      ).toEqual([]);
    },
  );
  await fc.assert(property, { seed: 15, numRuns: 30 });
});
