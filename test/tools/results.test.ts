import { expect, test } from "vitest";
import { setUpTools } from "./support.ts";

const EMOJI = "😀".repeat(40_000);
const PAGE = `${"x".repeat(99)}\n`.repeat(1000);

test("whatever a tool says is well-formed, loses no half of a character and is under 50,000 characters", async () => {
  const names = Array.from({ length: 300 }, (_, n) => [`many/${n}${"n".repeat(240)}`, ""]);
  const { text } = await setUpTools({
    ...Object.fromEntries(names),
    "page.txt": PAGE,
    "emoji.txt": `${EMOJI}pin${EMOJI}`,
  });
  const calls = ["", "a"].flatMap((shift) => [
    ["run_code", { code: `console.log("😀".repeat(4e4) + "${shift}")` }],
    ["run_code", { code: `console.log(${JSON.stringify(PAGE)}); throw new Error("${shift}" + "😀".repeat(4e4))` }],
    ["grep", { pattern: shift ? "in" : "pin", path: "emoji.txt" }],
    ["grep", { pattern: `(${shift}${EMOJI}` }],
    ["read", { path: shift + EMOJI }],
  ]);
  for (const [tool, input] of [
    ...calls,
    ["read", { path: "page.txt" }],
    ["bash", { command: "cat page.txt; cat .env" }],
    ["grep", { pattern: "x", limit: 5000 }],
    ["find", { pattern: "*" }],
    ["ls", { path: "many" }],
    ["edit", { path: "page.txt", edits: Array(2000).fill(0) }],
  ]) {
    const said = await text(tool, input);
    expect(said.length, tool).toBeLessThan(50_000);
    expect(said, tool).not.toMatch(/[\p{Surrogate}\ufffd]/u);
  }
  expect(await text("run_code", { code: "export default '\\ud83d'" })).toBe("\ufffd");
});

test("show_plan gives the model's own diff, page by page", async () => {
  const { call, text } = await setUpTools({ "a.txt": "one\ntwo\n" });
  await call("edit", { path: "a.txt", oldText: "two", newText: "2" });
  await call("write", { path: "b.txt", content: PAGE });
  await call("write", { path: "c.txt", content: "last\n" });
  expect(await text("show_plan")).not.toContain("-two");
  expect(await text("show_plan", { diff: true })).toMatch(
    /a\.txt.*\n@@.*\n one\n-two\n\+2\n\n\[Use from=2 to continue/,
  );
  const long = await text("show_plan", { diff: true, from: 2 });
  expect(long).toMatch(/\n\+x+\n\[\d+ more lines\]\n\n\[Use from=3/);
  expect(long.length).toBeLessThan(50_000);
  expect(await text("show_plan", { diff: true, from: 3 })).toMatch(/c\.txt.*\n@@.*\n\+last$/);
  expect((await call("show_plan", { diff: true, from: 4 })).ok).toBe(false);
});

test("show_plan shows no line of a file that the model may not read", async () => {
  const policy = { rules: [{ action: "fs.write", verdict: "allow" }] };
  const { call, text } = await setUpTools({ "a.txt": "private" }, { policy });
  await call("write", { path: "a.txt", content: "mine" });
  const shown = await text("show_plan", { diff: true });
  expect(shown).toContain("may not be read");
  expect(shown).not.toContain("private");
});

test("a bash call that meets its own timeout is told to raise that, and not the host's limit", async () => {
  const { text } = await setUpTools({}, {}, { limits: { timeoutMs: 300 } });
  const own = await text("bash", { command: "sleep 60", timeout: 0.05 });
  expect(own).toMatch(/50 ms.*larger timeout/s);
  expect(own).not.toContain("--timeout");
  expect(await text("bash", { command: "sleep 60", timeout: 30 })).toMatch(/300 ms.*--timeout/s);
});

test("a call has more memory than a script unless a limit is set, and a limit's error names its flag", async () => {
  const code = "export default new Uint8Array(400 * 2 ** 20).length";
  expect((await (await setUpTools()).call("run_code", { code })).ok).toBe(true);
  const { text } = await setUpTools({}, { limits: { memoryMb: 32 } }, { limits: { timeoutMs: 50 } });
  expect(await text("run_code", { code: "for (;;);" })).toMatch(/50 ms.*--timeout.*timeoutMs/s);
  const small = await setUpTools({}, { limits: { memoryMb: 32 } });
  const hog = "const all = []; for (;;) all.push(Array(1e5).fill(1))";
  expect(await small.text("run_code", { code: hog })).toMatch(/32 MB.*--memory.*memoryMb/s);
  expect(await small.text("run_code", { code })).toMatch(/--memory/);
});

test("a call with an argument that its tool does not have is not run", async () => {
  const { call, operations } = await setUpTools({ log: "old", x: "", "sub/x": "" });
  for (const [name, input, stray] of [
    ["write", { path: "log", content: "new", append: true }, "append"],
    ["bash", { command: "rm x", cwd: "sub" }, "cwd"],
    ["edit", { path: "log", edits: [{ oldText: "old", newText: "new", dryRun: true }] }, "dryRun"],
    ["grep", { pattern: "OLD", "-i": true }, "-i"],
  ]) {
    expect(await call(name, input)).toMatchObject({ ok: false, text: expect.stringContaining(`"${stray}"`) });
  }
  expect(operations()).toEqual([]);
  expect((await call("bash", { command: "ls", description: "List the files", cwd: null })).ok).toBe(true);
});
