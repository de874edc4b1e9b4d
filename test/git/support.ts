import { spawnSync } from "node:child_process";
import { expect } from "vitest";
import { folder } from "../support/folders.ts";
import { setUpTools } from "../tools/support.ts";

const PERSON = { NAME: "Ann", EMAIL: "ann@example.com" };
const ENV = { PATH: process.env.PATH, HOME: "/nonexistent", LC_ALL: "C.UTF-8", TZ: "UTC", GIT_CONFIG_NOSYSTEM: "1" };
for (const [key, value] of Object.entries(PERSON)) ENV[`GIT_COMMITTER_${key}`] = ENV[`GIT_AUTHOR_${key}`] = value;

/** Prints the status after the output, so that neither is trimmed. */
const marked = (command) => `{ ${command}\n} 2>&1; echo "[$?]"`;

export function real(root, command) {
  const { stdout } = spawnSync("bash", ["-c", marked(command)], { cwd: root, env: ENV, encoding: "utf8" });
  return stdout.replaceAll(root, "/workspace").trimEnd();
}

/** A folder in which real git has run `script`. */
export function repository(script, files = {}) {
  const root = folder(files);
  expect(real(root, `set -e; ${script}`)).toMatch(/\[0\]$/);
  return root;
}

export async function setUpGit(root, options = {}) {
  const box = await setUpTools({}, { root, ...options });
  const ours = (command) => box.text("bash", { command: marked(command) });
  async function agree(...commands) {
    for (const command of commands) expect.soft(await ours(command), command).toBe(real(root, command));
  }
  return { ...box, ours, agree };
}
