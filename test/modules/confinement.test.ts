import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import * as z from "zod";
import { folder } from "../support/folders.ts";
import { offering } from "../support/host-functions.ts";
import { setUp } from "../support/runtime.ts";

test("an import goes through the gate, however often the module was compiled before", async () => {
  const policy = { rules: [{ actor: "insider", action: "fs.read", resource: "**", verdict: "allow" }] };
  const { runtime } = await setUp({ "a.mjs": "export default 'hidden'" }, { policy });
  const code = "export { default } from './a.mjs'";
  expect((await runtime.run({ code, actor: "insider" })).value).toBe("hidden");

  const refused = await runtime.run({ code, actor: "outsider" });
  expect(refused.ok).toBe(false);
  expect(refused.refusals).toMatchObject([{ action: "fs.read", resource: "a.mjs" }]);
});

test("a secret shows neither through require nor through a forged stack", async () => {
  const { runtime } = await setUp({ ".env": "TOKEN=hunter2 !" });
  const required = await runtime.run({ code: "require('./.env')" });
  const forged = await runtime.run({
    code: "throw Object.assign(new Error(), { stack: '    at /workspace/.env:1:1' })",
  });
  expect(required.refusals).toMatchObject([{ resource: ".env" }]);
  expect(forged.error.code).toBe("GUEST_ERROR");
  expect(JSON.stringify([required, forged])).not.toContain("hunter2");
});

test("a module is run afresh by each run, and read again when it changes", async () => {
  const { runtime, root } = await setUp({ "a.cjs": "let n = 0; module.exports = () => ++n" });
  const run = () =>
    runtime.run({ code: "const n = require('./a.cjs')(); require('fs').writeFileSync('out', ''); return n" });
  expect((await run()).value).toBe(1);
  const warm = await run();
  expect(warm.value).toBe(1);

  fs.writeFileSync(path.join(root, "a.cjs"), "let n = 5; module.exports = () => ++n");
  expect((await run()).value).toBe(6);
  expect((await runtime.commit(warm.plan.id)).error.code).toBe("PLAN_STALE");
});

test("code compiled for one isolate runs the same in the next", async () => {
  const { runtime } = await setUp({ "a.mjs": "export const twice = (n) => n * 2" });
  // An exit costs the run its isolate.
  const code = "import { twice } from './a.mjs'; process.exit(twice(21))";
  for (let round = 0; round < 4; round++) expect((await runtime.run({ code })).exitCode).toBe(42);
});

test("a script from outside brings only itself, and finds the workspace's packages", async () => {
  const outside = folder({
    "main.mjs": "import p from 'p'; export default [p, await import('./sibling.mjs').catch((error) => error.code)]",
    "sibling.mjs": "",
  });
  const { runtime } = await setUp({ "node_modules/p/index.js": "module.exports = 'p'" });
  expect((await runtime.run({ file: path.join(outside, "main.mjs") })).value).toEqual(["p", "ERR_MODULE_NOT_FOUND"]);
});

test("a module over the limit codeMb ends the run, even if the guest catches", async () => {
  const { runtime } = await setUp({ "big.js": "0;".repeat(600_000) });
  const { error } = await runtime.run({ code: "try { require('./big.js') } catch {}", limits: { codeMb: 1 } });
  expect(error).toMatchObject({ code: "QUOTA_EXCEEDED", message: expect.stringContaining("codeMb") });
});

test("an imported module that never ends meets the deadline", async () => {
  const { runtime } = await setUp({ "spin.mjs": "await 0; for (;;);" });
  const { error } = await runtime.run({ code: "await import('./spin.mjs')", limits: { timeoutMs: 200 } });
  expect(error.code).toBe("TIMEOUT");
});

test.each(["js", "ts"])("source nested too deeply in a .%s file fails its own run only", async (extension) => {
  const { runtime } = await setUp({
    [`deep.${extension}`]: `export default ${"[".repeat(50_000)}${"]".repeat(50_000)}`,
  });
  expect((await runtime.run({ file: `deep.${extension}` })).error.message).toContain("nested too deeply");
  expect((await runtime.run({ code: "const a: number = 1; export default a" })).value).toBe(1);
});

test("safeworld:host exports the host's functions, and says which they are", async () => {
  const functions = { double: { action: "math", input: z.number(), query: async (n) => n * 2 } };
  const { runtime } = await setUp({}, offering(functions));
  expect((await runtime.run({ code: "import { double } from 'safeworld:host'; export default double(2)" })).value).toBe(
    4,
  );
  expect((await runtime.run({ code: "return require('safeworld:host').double(3)" })).value).toBe(6);
  expect((await runtime.run({ code: "import { triple } from 'safeworld:host'" })).error.message).toContain(
    "offers: double.",
  );
});
