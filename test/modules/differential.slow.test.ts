import fs from "node:fs";
import { findPackageJSON } from "node:module";
import os from "node:os";
import path from "node:path";
import { afterAll, expect, test } from "vitest";
import { createRuntime } from "../../src/index.ts";
import { snapshot } from "../support/folders.ts";
import { underNode } from "./node.ts";

const FIXTURE = path.join(import.meta.dirname, "../fixtures/scripts");
const PACKAGES = [
  "commander",
  "csv-parse",
  "diff",
  "fast-glob",
  "js-yaml",
  "marked",
  "picomatch",
  "semver",
  "yaml",
  "zod",
];
const args = ["world", "--out", "greetings", "--verbose"];
const GIVEN = {
  "command-line.mjs": { args },
  "parse-arguments.mjs": { args },
  "filter-stdin.mjs": { stdin: "Zoë\nadam\nÉmile\nadam\n" },
};
/** The others end with 0, so that a script which fails in both places cannot pass. */
const STATUS = { "check-links.mjs": 1, "lint-config.mjs": 2, "stop-early.cjs": 3 };

const base = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "safeworld-test-")));
const [real, sandboxed] = ["real", "sandboxed"].map((name) => path.join(base, name));
const packages = path.join(base, "node_modules");
fs.mkdirSync(sandboxed);
for (const name of PACKAGES) install(name, import.meta.filename, packages);

const runtime = await createRuntime({ root: sandboxed, state: path.join(base, "state") });
afterAll(async () => {
  await runtime.close();
  fs.rmSync(base, { recursive: true });
});

function install(name, from, into) {
  const manifest = findPackageJSON(name, from);
  const target = path.join(into, name);
  fs.cpSync(path.dirname(manifest), target, { recursive: true, filter: (file) => !/\.(map|[cm]?ts)$/.test(file) });
  for (const dependency of Object.keys(JSON.parse(fs.readFileSync(manifest, "utf8")).dependencies ?? {})) {
    install(dependency, manifest, path.join(target, "node_modules"));
  }
}

/** The packages are lent to the workspace, because to copy them for each script would take most of the time. */
async function inFreshWorkspace(root, run) {
  fs.mkdirSync(root, { recursive: true });
  for (const name of fs.readdirSync(root)) fs.rmSync(path.join(root, name), { recursive: true });
  fs.cpSync(FIXTURE, root, { recursive: true });
  fs.renameSync(packages, path.join(root, "node_modules"));
  const outcome = await run().finally(() => fs.renameSync(path.join(root, "node_modules"), packages));
  return { ...outcome, tree: snapshot(root) };
}

const scripts = fs.readdirSync(path.join(FIXTURE, "chores")).filter((name) => path.extname(name) !== "");

test.each(scripts)("%s gives the output, exit status and files that it gives under Node", async (name) => {
  const file = `chores/${name}`;
  const expected = await inFreshWorkspace(real, () => underNode(real, file, GIVEN[name]));
  expect(expected.exitCode, expected.stderr).toBe(STATUS[name] ?? 0);

  const actual = await inFreshWorkspace(sandboxed, async () => {
    const { exitCode, stdout, stderr, error, plan } = await runtime.run({ file, ...GIVEN[name] });
    expect(error?.stack).toBeUndefined();
    if (plan) expect(await runtime.commit(plan.id)).toMatchObject({ ok: true });
    return { exitCode, stdout, stderr };
  });
  expect(actual).toEqual(expected);
});
