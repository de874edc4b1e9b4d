import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { setUpTools } from "./support.ts";

const LARGE = "0123456789".repeat(150_000);

async function setUp(files, options) {
  const tools = await setUpTools(files, options);
  const run = (code) => tools.text("run_code", { code: `import fs from "node:fs"; ${code}` });
  return { ...tools, run, commit: () => tools.runtime.commit(tools.plan().id, { person: true }) };
}

test("every tool sees what an earlier one left in /tmp, and no plan does", async () => {
  const { text, run, plan } = await setUp();
  await text("write", { path: "/tmp/notes/a.txt", content: "one\n" });
  await text("bash", { command: "echo two >> /tmp/notes/a.txt" });
  await text("edit", { path: "/tmp/notes/a.txt", edits: [{ oldText: "one", newText: "uno" }] });
  await run('fs.symlinkSync("notes/a.txt", "/tmp/link"); fs.chmodSync("/tmp/link", 0o600);');
  expect(await text("read", { path: "/tmp/link" })).toContain("uno\ntwo");
  expect(await run('export default fs.statSync("/tmp/link").mode & 0o777')).toBe(`${0o600}`);
  await run('fs.renameSync("/tmp/notes", "/tmp/moved"); fs.rmSync("/tmp/link");');
  expect(await run('export default fs.readdirSync("/tmp", { recursive: true })')).toBe('["moved","moved/a.txt"]');
  expect(plan()).toBeNull();
});

test("a failed call leaves /tmp as it was, and another workbench has its own", async () => {
  const { run, runtime } = await setUp();
  await run('fs.writeFileSync("/tmp/a", "kept")');
  await run('fs.writeFileSync("/tmp/a", "lost"); throw new Error()');
  expect(await run('export default fs.readFileSync("/tmp/a", "utf8")')).toBe("kept");
  const { tools } = await runtime.tools();
  expect(await tools.find(({ name }) => name === "read").call({ path: "/tmp/a" })).toMatchObject({ ok: false });
});

test.each(["renameSync", "copyFileSync"])("a file that %s takes through /tmp outlasts its source", async (call) => {
  const { run, commit, root } = await setUp({ "large.txt": LARGE });
  await run(`fs.${call}("large.txt", "/tmp/aside"); fs.rmSync("large.txt", { force: true })`);
  await commit();
  await run(`fs.${call}("/tmp/aside", "back.txt"); fs.rmSync("/tmp/aside", { force: true })`);
  await commit();
  expect(fs.readFileSync(path.join(root, "back.txt"), "utf8") === LARGE).toBe(true);
});

test("calls side by side lose none of each other's changes in /tmp", async () => {
  const { run } = await setUp();
  await Promise.all([..."abcd"].map((letter) => run(`fs.appendFileSync("/tmp/log", "${letter}")`)));
  expect([...(await run('export default fs.readFileSync("/tmp/log", "utf8")'))].sort().join("")).toBe("abcd");
});

test("/tmp cannot grow from call to call without end", async () => {
  const { run } = await setUp({}, { limits: { writeMb: 1 } });
  const write = (name) => `fs.writeFileSync("/tmp/${name}", "${name}".repeat(600_000));`;
  await run(write("a"));
  expect(await run(write("b"))).toMatch(/QUOTA_EXCEEDED.*at most 1 MB/);
  expect(await run(`fs.rmSync("/tmp/a"); ${write("b")} export default fs.readdirSync("/tmp")`)).toBe('["b"]');
});
