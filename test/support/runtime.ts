import { execFile } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { onTestFinished } from "vitest";
import { createRuntime } from "../../src/index.ts";
import { folder } from "./folders.ts";

export const BIN = path.resolve(import.meta.dirname, "../../dist/bin.js");

/** A runtime on a new workspace that holds `files`, closed when the test ends. */
export async function setUp(files = {}, options = {}) {
  const root = options.root ?? folder(files);
  const state = options.state ?? folder();
  // Many tests run no code, and so need no sandbox process.
  const runtime = await createRuntime({ warm: false, ...options, root, state });
  onTestFinished(() => runtime.close());
  const read = (name) => fs.readFileSync(path.join(root, name), "utf8");
  return { runtime, root, state, read };
}

/** Runs the built command in `root`, with its state in `state`. */
export function safeworld({ root, state, env, stdin = "" }, command, ...args) {
  return new Promise((resolve) => {
    const child = execFile(
      process.execPath,
      [BIN, ...command.split(" "), "--state", state, ...args],
      { cwd: root, env: { ...process.env, ...env }, maxBuffer: 2 ** 28 },
      (_error, stdout, stderr) => resolve({ status: child.exitCode, stdout, stderr, json: () => JSON.parse(stdout) }),
    );
    child.stdin.end(stdin);
  });
}
