import { execFileSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import type * as Library from "../src/index.ts";

export const PROJECT = path.join(import.meta.dirname, "..");
const BIN = path.join(PROJECT, "dist/bin.js");

export interface Place {
  root: string;
  state: string;
}

export function build(): void {
  execFileSync(process.execPath, [path.join(PROJECT, "scripts/build.mjs")], { stdio: ["ignore", 2, 2] });
}

/** What users install, and not the source. */
export function library(): Promise<typeof Library> {
  return import(new URL("../dist/index.js", import.meta.url).href);
}

export function writeFiles(root: string, files: Record<string, string>): void {
  for (const [name, text] of Object.entries(files)) {
    fs.mkdirSync(path.dirname(path.join(root, name)), { recursive: true });
    fs.writeFileSync(path.join(root, name), text);
  }
}

/** A new workspace and state folder. `inChild` removes them. */
export function scratch(files: Record<string, string> = {}): Place {
  const home = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "place-")));
  const root = path.join(home, "workspace");
  fs.mkdirSync(root);
  writeFiles(root, files);
  return { root, state: path.join(home, "state") };
}

export async function openRuntime(options: Library.RuntimeOptions = scratch()): Promise<Library.Runtime> {
  return (await library()).createRuntime(options);
}

export function succeeded(result: Library.RunResult): Library.RunResult {
  if (!result.ok) throw new Error(`${result.error?.code}: ${result.error?.message}`);
  return result;
}

/** Calls the `bash` tool on a new workbench, and gives its output. */
export async function bashTool(runtime: Library.Runtime, command: string): Promise<string> {
  const { tools } = await runtime.tools();
  return (await tools.find(({ name }) => name === "bash")?.call({ command }))?.text ?? "";
}

/** The arguments to `node` for a `safeworld` command. */
export function command({ root, state }: Place, ...args: string[]): string[] {
  return [BIN, ...args, "--root", root, "--state", state];
}

/** The same for a script in the floor. Run it in the workspace. */
export function floorCommand({ state }: Place, script: string): string[] {
  return [path.join(import.meta.dirname, "floor/host.cjs"), script, state];
}

/** Runs a new `node` process to its end, and gives its output. */
export function node(args: string[], cwd: string, input = ""): string {
  return execFileSync(process.execPath, args, { cwd, input, encoding: "utf8", maxBuffer: 2 ** 26, stdio: "pipe" });
}
