import { execFile } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { codeBlocks, shop } from "../support/examples.ts";
import { folder, snapshot } from "../support/folders.ts";

// The git install takes the last commit, and the pack takes the working tree.
const SOURCES = {
  async "npm pack"(run) {
    const destination = folder();
    await run(process.cwd(), "npm", "pack", "--pack-destination", destination);
    return path.join(destination, fs.readdirSync(destination)[0]);
  },
  async "a git URL"(run) {
    return `git+file://${process.cwd()}#${(await run(process.cwd(), "git", "rev-parse", "HEAD")).trim()}`;
  },
};

const TYPED = `
  import { createGate, createRuntime, type RunResult } from "safeworld";
  import * as ai from "safeworld/ai";
  import * as z from "zod";
  await using runtime = await createRuntime({
    root: ".",
    functions: { find: { action: "find", input: z.object({ id: z.string() }), query: ({ id }) => id.toUpperCase() } },
  });
  const result: RunResult = await runtime.run({ code: "", limits: { timeoutMs: 1 } });
  console.log(ai, result.plan?.operations[0]?.kind, createGate().check({ actor: "a", action: "b" }).verdict);
  if (!result.ok) console.log(result.error.code);
  const committed = await runtime.commit("a");
  if (!committed.ok) console.log(committed.error.code);
  // @ts-expect-error: a workbench's insides are not public
  runtime.workbench().add;
  // @ts-expect-error: the types are real ones, and not any
  await runtime.run({ code: 1 });`;

const LOADED = `
  import { registerHooks } from "node:module";
  const loaded = [];
  registerHooks({ resolve: (specifier, context, next) => (loaded.push(specifier), next(specifier, context)) });
  const { createRuntime } = await import("safeworld");
  await using runtime = await createRuntime({ root: "." });
  await runtime.run({ code: "1" });
  console.log(JSON.stringify(loaded.filter((name) => /^(safeworld|ai|@ai-sdk|@modelcontext|undici|bullmq|ioredis|node:http)/.test(name))));`;

test.each(Object.keys(SOURCES))(
  "installed from %s, the command and the library do the main job",
  async (source) => {
    const env = { ...process.env, XDG_STATE_HOME: folder(), NO_COLOR: "1", FORCE_COLOR: undefined };
    const run = async (cwd, command, ...args) => (await promisify(execFile)(command, args, { cwd, env })).stdout;
    const root = shop();
    const project = path.dirname(root);
    fs.writeFileSync(path.join(project, "package.json"), `{ "type": "module" }`);
    await run(project, "npm", "install", await SOURCES[source](run), "@types/node@24");

    const safeworld = async (...args) => JSON.parse(await run(root, "npx", "safeworld", ...args, "--json"));
    const before = snapshot(root);
    const { plan } = await safeworld("run", "rename.mjs");
    expect(await safeworld("commit", plan.id)).toMatchObject({ ok: true, committed: 5 });
    await safeworld("undo", plan.id);
    expect(snapshot(root)).toEqual(before);
    expect(JSON.stringify(await safeworld("agents"))).toContain("test-reader");
    await expect(safeworld("run", "rename.mjs", "--queue", "redis://127.0.0.1:1")).rejects.toMatchObject({
      stdout: expect.stringContaining("npm install bullmq"),
    });

    fs.writeFileSync(path.join(project, "a.py"), "");
    await expect(safeworld("run", "../a.py")).rejects.toMatchObject({
      stdout: expect.stringContaining("Python needs the npm package pyodide"),
    });

    const node = (code) => run(root, process.execPath, "--input-type=module", "-e", code);
    expect(await node(codeBlocks("README.md", "js")[0])).toContain("ok: true");
    expect(JSON.parse(await node(LOADED))).toEqual(["safeworld"]);

    fs.writeFileSync(path.join(project, "typed.ts"), TYPED);
    const flags = "--noEmit --strict --skipLibCheck --target esnext --module nodenext --types node".split(" ");
    expect(
      await run(project, process.execPath, path.resolve("node_modules/typescript/bin/tsc"), ...flags, "typed.ts"),
    ).toBe("");
  },
  600_000,
);
