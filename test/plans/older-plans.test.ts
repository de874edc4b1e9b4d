import { expect, test } from "vitest";
import { inMemory, script } from "../workspace/support.ts";

const text = (first, last = "last") => `${first}\n${"same\n".repeat(9)}${last}\n`;
const WRITE_BAD = `fs.writeFileSync("a", ${JSON.stringify(text("bad"))});`;
const MOVE = `fs.renameSync("a", "b");`;

async function onBench() {
  const runtime = await inMemory({ a: text("first") });
  const { volume } = runtime;
  const workbench = runtime.workbench();
  const step = async (body) => (await script(runtime, body, { workbench })).plan?.id;
  async function commitRest() {
    const id = await step("");
    if (id) expect((await runtime.commit(id)).error).toBeNull();
    const described = (path) => `${(volume.statSync(path).mode & 0o777).toString(8)} ${volume.readFileSync(path)}`;
    return Object.fromEntries(volume.readdirSync("/").map((name) => [name, described(`/${name}`)]));
  }
  return { runtime, workbench, step, commitRest };
}

test.each([
  ["an edit to a file that has since moved", WRITE_BAD, MOVE, { b: `644 ${text("first")}` }],
  ["an edit that came with a move", WRITE_BAD + MOVE, `fs.appendFileSync("b", "+")`, { b: `644 ${text("first")}+` }],
  ["a mode", `fs.chmodSync("a", 0o777)`, `fs.appendFileSync("a", "+")`, { a: `644 ${text("first")}+` }],
  ["the mode of a file that has since moved", `fs.chmodSync("a", 0o777)`, MOVE, { b: `644 ${text("first")}` }],
])("discarding an older plan takes back %s", async (_, older, newer, files) => {
  const { runtime, step, commitRest } = await onBench();
  const id = await step(older);
  await step(newer);
  await runtime.discard(id);
  expect(await commitRest()).toEqual(files);
});

test.each([
  ["an edit", WRITE_BAD, MOVE],
  ["an edit that has grown", WRITE_BAD, `${MOVE} fs.appendFileSync("b", "+")`],
  ["a new file", `fs.writeFileSync("new", "bad")`, `fs.renameSync("new", "b")`],
])("%s that is rejected in an older plan does not stay under a later name", async (_, older, newer) => {
  const { runtime, step, commitRest } = await onBench();
  const id = await step(older);
  await step(`${newer}; fs.writeFileSync("other", "1")`);
  await runtime.reject(id, 1, { because: "no" });
  expect(await commitRest()).toEqual({ a: `644 ${text("first")}`, other: "644 1" });
});

const ARCHIVE = `fs.writeFileSync("archive", fs.readFileSync("a", "hex"))`;

test.each([`fs.rmSync("a")`, `fs.truncateSync("a")`])(
  "a discard keeps the archive that %s relies on",
  async (newer) => {
    const { runtime, step, commitRest } = await onBench();
    const id = await step(ARCHIVE);
    await step(newer);
    await runtime.discard(id);
    expect(await commitRest()).toHaveProperty("archive");
  },
);

test("a deletion that waits is stale once the archive that was committed before it is gone", async () => {
  const { runtime, step } = await onBench();
  const id = await step(ARCHIVE);
  await step(`if (fs.existsSync("archive")) fs.rmSync("a")`);
  await runtime.commit(id);
  expect((await runtime.revalidate(await step(""))).ok).toBe(true);
  await runtime.undo(id);
  expect((await runtime.revalidate(await step(""))).changedInputs).toEqual(["archive"]);
});

test("a file can be moved unread after a person's edit to it was merged into a discarded plan", async () => {
  const { runtime, step, commitRest } = await onBench();
  await step(WRITE_BAD);
  runtime.volume.writeFileSync("/a", text("first", "mine"));
  await runtime.discard(await step(""));
  await step(MOVE);
  expect(await commitRest()).toEqual({ b: `644 ${text("first", "mine")}` });
});

test("a workbench that was reset does not take back the commit of the plan that it withdrew", async () => {
  const { runtime, workbench, step, commitRest } = await onBench();
  const withdrawn = await step(WRITE_BAD);
  workbench.reset();
  await step(`fs.writeFileSync("b", "1")`);
  await runtime.commit(withdrawn);
  expect(await commitRest()).toEqual({ a: `644 ${text("bad")}`, b: "644 1" });
});
