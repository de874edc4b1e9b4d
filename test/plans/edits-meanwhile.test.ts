import fs from "node:fs";
import { expect, test } from "vitest";
import { setUp } from "../support/runtime.ts";
import { inMemory } from "../workspace/support.ts";

// What a person does to the files under a lasting workbench.

const BASE = "top\n1\n2\n3\n4\n5\n6\n7\n8\nbottom\n";

async function setUpLasting(files) {
  const world = await setUp(files);
  const workbench = world.runtime.workbench();
  const run = (code) => world.runtime.run({ workbench, code: `const fs = require("fs"); ${code}` });
  return { ...world, workbench, run };
}

test("a pending file or folder whose source is gone can still be looked at and replaced", async () => {
  const { root, run } = await setUpLasting({ "d/a": BASE, b: BASE, c: BASE, "e/f": "f" });
  await run(`fs.renameSync("d/a", "a"); fs.chmodSync("b", 0o700); fs.renameSync("c", "m"); fs.chmodSync("e", 0o700)`);
  for (const name of ["b", "c", "d", "e"]) fs.rmSync(`${root}/${name}`, { recursive: true });
  fs.mkdirSync(`${root}/c`);
  const listed = await run(`for (const name of fs.readdirSync(".", { recursive: true })) {
    const stats = fs.lstatSync(name);
    console.log(name, stats.isFile() && stats.size);
  }`);
  expect([listed.error, listed.stdout]).toEqual([null, "a 27\nb 27\ne false\nm 27\n"]);
  expect((await run(`fs.readFileSync("a")`)).error?.message).toMatch(/EIO.*'d\/a'.*Write the file anew/);
  const rest = await run(`fs.renameSync("m", "n"); fs.chmodSync("b", 0o600); fs.writeFileSync("a", "new")`);
  expect(rest.error).toBeNull();
});

test("a file that one run moves and a later one changes keeps its diff, and merges", async () => {
  const { runtime, root, run, read } = await setUpLasting({ a: BASE, b: `b\n${BASE}` });
  await run(`fs.renameSync("a", "m"); fs.renameSync("b", "n")`);
  const { plan } = await run(`fs.appendFileSync("m", "end\\n"); fs.rmSync("n")`);
  for (const name of ["a", "b"]) fs.writeFileSync(`${root}/${name}`, `mine\n${BASE}`);
  expect(await runtime.patch(plan.id)).toMatch(/-b\n-top[\s\S]*\+end/);
  const rest = await runtime.reject(plan.id, 1, { because: "edited", only: true });
  const rebased = await runtime.rebase(rest.plan.id);
  expect([(await runtime.commit(rebased.plan.id)).error, read("m")]).toEqual([null, `mine\n${BASE}end\n`]);
});

test("an unread edit that was merged outlasts a prune, whether the file is appended to, moved or rewritten", async () => {
  const { runtime, root, run, read } = await setUpLasting({ a: `${BASE}a\n`, b: `${BASE}b\n`, c: BASE });
  await run(
    `fs.chmodSync("a", 0o700); fs.appendFileSync("b", "end\\n"); fs.writeFileSync("c", fs.readFileSync("c") + "1\\n")`,
  );
  for (const name of ["a", "b", "c"]) fs.writeFileSync(`${root}/${name}`, `mine\n${read(name)}`);
  await run(`fs.writeFileSync("other", "")`);
  await runtime.prune({ olderThanDays: 0 });
  const { plan } = await run(
    `fs.appendFileSync("a", "end\\n"); fs.renameSync("b", "m"); fs.writeFileSync("c", ${JSON.stringify(`${BASE}2\n`)})`,
  );
  expect(await runtime.revalidate(plan.id)).toMatchObject({ changedTargets: [] });
  await runtime.commit(plan.id);
  expect(["a", "m", "c"].map(read)).toEqual(["a\nend\n", "b\nend\n", "2\n"].map((end) => `mine\n${BASE}${end}`));
});

test("an append needs no second merge once the change that took in the edit is gone", async () => {
  const { runtime, root, run, read } = await setUpLasting({ a: BASE });
  await run(`fs.chmodSync("a", 0o700)`);
  fs.writeFileSync(`${root}/a`, `mine\n${BASE}`);
  await runtime.discard((await run(`fs.writeFileSync("other", "")`)).plan.id);
  const { plan } = await run(`fs.appendFileSync("a", "end")`);
  expect([(await runtime.commit(plan.id)).error, read("a")]).toEqual([null, `mine\n${BASE}end`]);
});

test("a blind rewrite cannot undo an edit to a file that was read, and then moved or given a mode", async () => {
  const { runtime, root, run } = await setUpLasting({ a: BASE, b: `b\n${BASE}`, unread: BASE });
  const { plan } = await run(`for (const name of "ab") fs.readFileSync(name);
    fs.chmodSync("a", 0o700); fs.renameSync("b", "m"); fs.chmodSync("unread", 0o700)`);
  await runtime.commit(plan.id);
  for (const name of ["a", "m", "unread"]) fs.appendFileSync(`${root}/${name}`, "mine\n");
  const rewrite = await run(`for (const name of ["a", "m", "unread"]) fs.writeFileSync(name, "new")`);
  expect((await runtime.revalidate(rewrite.plan.id)).changedTargets).toEqual(["a", "m"]);
});

test("a log that a person has emptied can be appended to again", async () => {
  const { runtime, root, run, read } = await setUpLasting({ log: BASE });
  const append = async () => runtime.commit((await run(`fs.appendFileSync("log", "line\\n")`)).plan.id);
  await append();
  fs.truncateSync(`${root}/log`);
  expect([(await append()).error, read("log")]).toEqual([null, "line\n"]);
});

const TAKING_BACK = {
  "a discard": (runtime, id) => runtime.discard(id),
  "a rejection": (runtime, id) => runtime.reject(id, [1, 2], { because: "no", only: true }),
  "a discard that was pruned": (runtime, id) => runtime.discard(id).then(() => runtime.prune({ olderThanDays: 0 })),
  "a commit that was pruned": (runtime, id) => runtime.commit(id).then(() => runtime.prune({ olderThanDays: 0 })),
  "an undo": (runtime, id) => runtime.commit(id).then(() => runtime.undo(id)),
};

test.each(Object.keys(TAKING_BACK))(
  "after %s, a blind rewrite is stale only where a person has edited",
  async (how) => {
    const { runtime, root, run } = await setUpLasting({ a: BASE, b: BASE });
    const write = (text) => run(`for (const name of "ab") fs.writeFileSync(name, "${text}")`);
    await run(`fs.readFileSync("a")`);
    await TAKING_BACK[how](runtime, (await write("first")).plan.id);
    fs.appendFileSync(`${root}/a`, "mine\n");
    const { plan } = await write("second");
    expect((await runtime.revalidate(plan.id)).changedTargets).toEqual(["a"]);

    await runtime.discard(plan.id);
    const again = await write("third");
    expect((await runtime.revalidate(again.plan.id)).changedTargets).toEqual(["a"]);
    await runtime.discard(again.plan.id);
    await run(`fs.readFileSync("a")`);
    expect((await runtime.commit((await write("fourth")).plan.id)).error).toBeNull();
  },
);

test("commits that are undone, one after another, are no edit to a file", async () => {
  const { runtime, run } = await setUpLasting({ a: BASE });
  const write = async (text) => (await run(`fs.writeFileSync("a", "${text}")`)).plan.id;
  const committed = [];
  for (const text of ["first", "second"]) {
    committed.unshift(await write(text));
    await runtime.commit(committed[0]);
  }
  await runtime.discard(await write("third"));
  for (const id of committed) await runtime.undo(id);
  expect((await runtime.commit(await write("fourth"))).error).toBeNull();
});

test("a merge of one file does not make the workbench forget what it read of another", async () => {
  const { runtime, root, run } = await setUpLasting({ a: BASE, b: `b\n${BASE}` });
  await run(`fs.readFileSync("a"); fs.renameSync("a", "m"); fs.appendFileSync("b", "end\\n")`);
  fs.writeFileSync(`${root}/b`, `mine\nb\n${BASE}`);
  await runtime.commit((await run(`fs.writeFileSync("other", "")`)).plan.id);
  fs.appendFileSync(`${root}/m`, "mine\n");
  const { plan } = await run(`fs.writeFileSync("m", "new")`);
  expect((await runtime.revalidate(plan.id)).changedTargets).toEqual(["m"]);
});

test("an edit counts as seen once the file is read with a pending append", async () => {
  const { runtime, root, run } = await setUpLasting({ a: BASE });
  await runtime.commit((await run(`fs.appendFileSync("a", "first\\n")`)).plan.id);
  fs.appendFileSync(`${root}/a`, "mine\n");
  await run(`fs.appendFileSync("a", "second\\n")`);
  const { plan } = await run(`fs.writeFileSync("a", fs.readFileSync("a", "utf8").toUpperCase())`);
  expect((await runtime.commit(plan.id)).error).toBeNull();
});

test("a file that was restored cannot be rewritten blind over a later edit", async () => {
  const { runtime, root, workbench, run } = await setUpLasting({ a: BASE });
  await run(`fs.writeFileSync("a", "first")`);
  await (await runtime.tools({ workbench })).tools.find(({ name }) => name === "restore").call({ path: "a" });
  fs.appendFileSync(`${root}/a`, "mine\n");
  const { plan } = await run(`fs.writeFileSync("a", "second")`);
  expect((await runtime.revalidate(plan.id)).changedTargets).toEqual(["a"]);
});

test("a read of a whole large project does not make the workbench forget an earlier file's version", async () => {
  const many = Object.fromEntries(Array.from({ length: 10_001 }, (_, n) => [`many/${n}`, ""]));
  const runtime = await inMemory({ a: BASE, ...many });
  const workbench = runtime.workbench();
  const run = (code) => runtime.run({ workbench, code: `const fs = require("fs"); ${code}` });
  const reading = `fs.readFileSync("a"); for (const name of fs.readdirSync("many")) fs.readFileSync("many/" + name)`;
  const { plan } = await run(`${reading}; fs.writeFileSync("b", "")`);
  await runtime.commit(plan.id);
  await runtime.writeFile("a", "mine");
  const blind = await run(`fs.writeFileSync("a", "from memory")`);
  expect((await runtime.commit(blind.plan.id)).error?.code).toBe("PLAN_STALE");
});
