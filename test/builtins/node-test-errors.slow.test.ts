import { spawnSync } from "node:child_process";
import { expect, test } from "vitest";
import { setUp } from "../support/runtime.ts";
import { testOnNode24 } from "../support/versions.ts";

// What is given to `later` runs while `wait` is waiting, from a timer of whoever called `later`.
const PRELUDE = `const test = require("node:test");
  let onActed;
  const later = (act) => { const timer = setInterval(() => { if (onActed) { clearInterval(timer); setImmediate(onActed); act(); } }, 1); };
  const boom = () => { throw new Error("boom"); };
  const wait = () => new Promise((resolve) => { onActed = resolve; });
`;

const verdicts = (report) => report.match(/^[✔✖⚠] \w+|# .*|^ℹ (Error|pass|fail|todo).*/gm);

testOnNode24.each([
  'test("first", () => later(boom)); test("second", wait);',
  'test("first", () => later(boom)); test("second", { todo: true }, wait);',
  'test("first", () => later(boom)); test("second", { expectFailure: true }, wait);',
  'later(boom); test("only", { todo: true }, wait);',
  'test("own", { todo: true }, () => { later(boom); return wait(); });',
  'test("first", () => { later(boom); return wait(); }); test("second", () => {});',
  'test("other", { expectFailure: /other/ }, boom);',
  'test("same", { expectFailure: { label: "known", match: /boom/ } }, boom); test("kind", { expectFailure: Error }, boom);',
])("node:test gives an error to the test that Node does: %s", async (script) => {
  const { runtime, root } = await setUp({ "a.js": PRELUDE + script });
  const node = spawnSync(process.execPath, ["a.js"], { cwd: root, env: {}, encoding: "utf8", timeout: 20_000 });
  const { stdout, exitCode } = await runtime.run({ file: "a.js" });
  expect([verdicts(stdout), exitCode]).toEqual([verdicts(node.stdout), node.status]);
});

test("a test that may fail does not excuse another's unhandled rejection", async () => {
  const { runtime } = await setUp();
  const code = `${PRELUDE} test("first", () => later(async () => boom())); test("second", { todo: true }, wait);`;
  expect((await runtime.run({ code })).exitCode).toBe(1);
});
