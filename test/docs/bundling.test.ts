import { execFile } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { promisify } from "node:util";
import { build } from "esbuild";
import { expect, test } from "vitest";
import { folder } from "../support/folders.ts";

const APP = `import { createRuntime } from "safeworld";
createRuntime({ files: { a: "hello" } })
  .then((runtime) => runtime.run({ code: "export default require('fs').readFileSync('a', 'utf8')" }))
  .then(({ value }) => console.log(value), ({ message }) => console.log(message));`;

async function bundleAndRun(name, options) {
  const root = folder({ "app.js": APP, "node_modules/": "" });
  fs.symlinkSync(process.cwd(), path.join(root, "node_modules/safeworld"));
  const outfile = path.join(root, "dist", name);
  await build({ entryPoints: [path.join(root, "app.js")], outfile, bundle: true, platform: "node", ...options });
  return (await promisify(execFile)(process.execPath, [outfile])).stdout;
}

test("a bundle works with safeworld left out, and one that took it in says what to do", async () => {
  expect(await bundleAndRun("app.mjs", { format: "esm", external: ["safeworld"] })).toBe("hello\n");
  expect(await bundleAndRun("app.cjs", { format: "cjs", external: ["safeworld"] })).toBe("hello\n");
  expect(await bundleAndRun("app.mjs", { format: "esm", logLevel: "error" })).toContain("--external:safeworld");
});
