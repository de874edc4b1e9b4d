import fs from "node:fs";
import path from "node:path";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { folder, snapshot } from "../support/folders.ts";
import { setUp } from "../support/runtime.ts";
import { calls, perform, START } from "./random-calls.ts";

const SEED = Number(process.env.SEED ?? 3);
const CASES = Number(process.env.CASES ?? 60);
const code = `import fs from "node:fs";
export default (calls) => (${perform})(fs, "/workspace", calls);`;

function startingFolder() {
  const root = folder(START);
  fs.symlinkSync("b", path.join(root, "a/d"));
  return root;
}

test.each([
  ["one run", 1],
  ["several runs on one workbench", 4],
])("random calls in %s agree with a real folder, then commit and undo", async (_, maxLength) => {
  const { runtime, root } = await setUp({}, { root: startingFolder() });
  const original = snapshot(root);

  const property = fc.asyncProperty(fc.array(calls, { minLength: 1, maxLength }), async (runs) => {
    const real = startingFolder();
    const workbench = maxLength > 1 ? await runtime.workbench() : undefined;
    let plan = null;
    for (const input of runs) {
      const result = await runtime.run({ code, input, workbench });
      expect(result.error).toBeNull();
      expect(result.value).toEqual(perform(fs, real, input));
      plan = result.plan;
    }
    expect(snapshot(root)).toEqual(original);
    if (plan) expect((await runtime.commit(plan.id)).error).toBeNull();
    const committed = snapshot(root);
    if (plan) expect((await runtime.undo(plan.id)).error).toBeNull();
    expect(committed).toEqual(snapshot(real));
    expect(snapshot(root)).toEqual(original);
  });
  await fc.assert(property, { seed: SEED, numRuns: CASES });
});
