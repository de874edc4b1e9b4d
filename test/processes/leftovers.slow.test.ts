import { expect, onTestFinished, test, vi } from "vitest";
import * as z from "zod";
import { createPool } from "../../src/index.ts";
import { offering } from "../support/host-functions.ts";
import { setUp } from "../support/runtime.ts";
import { setUpTools } from "../tools/support.ts";
import { inMemory } from "../workspace/support.ts";

const PRELUDE = `const cp = require("node:child_process"), { once } = require("node:events");
  const node = (code, options) => cp.spawn("node", ["-e", code], options);
  const leave = (code) => node(code, { detached: true, stdio: "ignore" }).unref();`;
const WRITE = "fs.writeFileSync('out', '')";
/** No test could wait for this. */
const LONG = { timeoutMs: 1e6 };

const pathsOf = (plan) => plan?.operations.map(({ path }) => path) ?? [];
const endedIn = (stderr) =>
  stderr.split("\n").flatMap((line) => (line ? /ended process \d+ \((.*)\)/.exec(line)[1] : []));

async function run(code, limits = LONG, options = {}) {
  const { runtime } = await setUp({}, options);
  const { error, plan, stdout, stderr } = await runtime.run({ code: `${PRELUDE}\n${code}`, limits });
  return { error: error?.code, paths: pathsOf(plan), stdout, ended: endedIn(stderr).sort() };
}

test.each([
  ["that is detached", `leave("setTimeout(() => ${WRITE}, 50)")`],
  ["whose parent exits", `node("setTimeout(() => ${WRITE}, 20)"); process.exit(0)`],
  [
    "whose parent exits while it is blocked",
    `await once(node("console.log(); child_process.execSync('sleep 0.05; touch out')").stdout, "data"); process.exit()`,
  ],
  [
    "of a child that has ended",
    `cp.execFileSync("node", ["-e", "child_process.spawn('sh', ['-c', 'sleep 0.05; touch out']); process.exit()"])`,
  ],
  ["that waits for the end of its input", `node("process.stdin.resume().on('end', () => ${WRITE})"); process.exit()`],
  [
    "that waits for the end of its channel",
    `node("process.on('disconnect', () => ${WRITE})", { stdio: [0, 1, 2, "ipc"] }); process.exit()`,
  ],
  ["that logs to a closed pipe", `node("console.log(1); setTimeout(() => ${WRITE}, 9)"); process.exit()`],
  [
    "that polls for its parent's end",
    `leave("setInterval(() => { try { process.kill(process.ppid, 0) } catch { ${WRITE}; process.exit() } }, 5)")`,
  ],
  [
    "whose timer is due long after its interval",
    `leave("t = setInterval(() => {}, 5); setTimeout(() => { ${WRITE}; clearInterval(t) }, 1200)")`,
  ],
  ["whose interval is slow", `leave("t = setInterval(() => { ${WRITE}; clearInterval(t) }, 1200)")`],
])("a child %s finishes its work", async (_, code) => {
  expect(await run(code)).toEqual({ error: undefined, paths: ["out"], stdout: "", ended: [] });
});

test.each([
  ["a late timer", `leave("setTimeout(() => {}, 2e6)")`, ["node -e setTimeout(() => {}, 2e6)"]],
  [
    "intervals and a late timer",
    `leave("setInterval(Date, 1);\\nsetTimeout(Date, 2e6)")`,
    ["node -e setInterval(Date, 1); setTimeout(Date, 2e6)"],
  ],
  [
    "an interval that is always due",
    `leave("setInterval(child_process.execSync, 1, 'true')")`,
    [expect.stringContaining("setInterval")],
  ],
  ["a signal", `const child = cp.spawn("sleep", ["1"]); child.kill("SIGSTOP"); process.exit()`, ["sleep 1"]],
  ["its own pipe", `leave("child_process.spawn('cat')")`, ["cat", "node -e child_process.spawn('cat')"]],
  [
    "a synchronous call",
    `leave("child_process.spawnSync('sleep', ['2000']); ${WRITE}")`,
    [expect.stringContaining("spawnSync"), "sleep 2000"],
  ],
])("a child that can only wait for %s is ended and named", async (_, code, ended) => {
  expect(await run(code)).toEqual({ error: undefined, paths: [], stdout: "", ended });
});

test("a child that lies under one that is blocked for ever still finishes", async () => {
  const code = `leave("child_process.execSync('sleep 0.2'); ${WRITE}"); leave("child_process.spawnSync('sleep', ['2000'])")`;
  expect(await run(code)).toMatchObject({ error: undefined, paths: ["out"], ended: { length: 2 } });
});

test("children that are left are under the run's limits, and end with a script that fails", async () => {
  expect(await run(`leave("for (;;);")`, { timeoutMs: 500 })).toMatchObject({ error: "TIMEOUT" });
  expect(await run(`leave("setInterval(Date, 9)"); leave("for (;;);")`, { timeoutMs: 800 })).toMatchObject({
    error: "TIMEOUT",
  });
  expect(await run(`leave("setTimeout(Date, 5e5)"); process.exit(2)`)).toMatchObject({
    error: "GUEST_ERROR",
    ended: [],
  });
});

test("a child that sleeps again and again is ended before the deadline", async () => {
  const code = `cp.spawn("sh", ["-c", "touch out; while sleep 0.1; do :; done"]); process.exit()`;
  expect(await run(code, { timeoutMs: 2000 })).toMatchObject({
    error: undefined,
    paths: ["out"],
    ended: { length: 1 },
  });
});

test("a child gets its answers from the host, and does not wait for the script's", async () => {
  const functions = {
    double: { action: "ask", input: z.number(), query: (n) => 2 * n },
    never: { action: "ask", input: z.null(), query: () => new Promise(() => {}) },
  };
  const code = `node("require('safeworld:host').double(21).then(console.log); setTimeout(Date, 2e6)", { stdio: "inherit" });
    require("safeworld:host").never(); process.exit()`;
  expect(await run(code, LONG, offering(functions))).toMatchObject({
    error: undefined,
    stdout: "42\n",
    ended: { length: 1 },
  });
});

test("a cell's children finish within it, and the next cell finds their pipes closed", async () => {
  const { runtime } = await setUp();
  const cells = runtime.interpreter();
  const first = await cells.run({
    code: `${PRELUDE} const helper = node("process.stdin.resume().on('end', () => ${WRITE})");
      for (const each of [helper, ...helper.stdio]) each.unref();`,
  });
  expect([first.error, first.stderr, pathsOf(first.plan)]).toEqual([null, "", ["out"]]);
  expect(await cells.run({ code: `await once(helper, "close")` })).toMatchObject({ error: null, value: [0, null] });
  const failed = await cells.run({ code: `leave("setTimeout(Date, 5e5)"); throw 1`, limits: LONG });
  expect(failed.error.code).toBe("GUEST_ERROR");
  const last = await cells.run({ code: `leave("setTimeout(() => fs.mkdirSync('last'), 50)"); process.exit()` });
  expect([last.error, pathsOf(last.plan)]).toEqual([null, expect.arrayContaining(["last"])]);
});

test("a shell call waits for the children that its programs leave", async () => {
  const { text } = await setUpTools({ "start.js": `${PRELUDE} leave("${WRITE}"); leave("setTimeout(Date, 2e9)")` });
  expect(await text("bash", { command: "node start.js" })).toMatch(/^safeworld: ended process \d+ .*2e9/);
  expect(await text("bash", { command: "ls out" })).toBe("out");
});

test("a child's timer is not given up for the short deadline of a trial on a crowded pool", async () => {
  const pool = await createPool({ threads: 1 });
  onTestFinished(() => pool.close());
  const [hog, runtime] = [await inMemory({}, { pool }), await inMemory({}, { pool })];
  await new Promise((onOutput) => hog.run({ code: "console.log(); for (;;);", limits: LONG, onOutput }));
  const onOutput = vi.fn();
  const result = runtime.run({ code: `console.log(); ${PRELUDE} leave("setTimeout(() => ${WRITE}, 300)")`, onOutput });
  await vi.waitFor(() => expect(onOutput).toHaveBeenCalled(), 20_000);
  await hog.close();
  expect(pathsOf((await result).plan)).toEqual(["out"]);
});

test("a child whose heap is found to be past the limit between its turns ends only its run", async () => {
  const code = `leave("kept = []; setInterval(() => kept.push(Array(4e6).fill(0.5)), 1)")`;
  expect(await run(code)).toMatchObject({ error: "MEMORY_LIMIT" });
});
