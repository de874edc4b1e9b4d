import { spawn } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { onTestFinished, vi } from "vitest";
import { folder } from "../support/folders.ts";
import { BIN, safeworld, setUp } from "../support/runtime.ts";

export const TIDY = `import fs from "node:fs";
fs.writeFileSync("a.txt", "new\\n");
fs.mkdirSync("out");
fs.writeFileSync("out/c.txt", "made\\n");`;

/** Its plan: overwrite a.txt, create archive, mkdir out. */
export const ARCHIVE = `import fs from "node:fs";
fs.writeFileSync("archive", btoa(fs.readFileSync("a.txt", "utf8")));
fs.truncateSync("a.txt");
fs.mkdirSync("out");`;

/** A workspace, and the command to use in it. */
export function workspace(files = {}) {
  const place = { root: folder({ "a.txt": "old\n", ...files }), state: folder() };
  const read = (name) => fs.readFileSync(path.join(place.root, name), "utf8");
  return { ...place, read, command: (...args) => safeworld(place, ...args) };
}

/** A workspace in which a plan waits: overwrite a.txt, mkdir out, create out/c.txt. */
export async function withPlan(options = {}, code = TIDY) {
  const place = workspace();
  const { runtime } = await setUp({}, { root: place.root, state: place.state, ...options });
  return { ...place, runtime, id: (await runtime.run({ code })).plan.id };
}

function watch(child) {
  const session = {
    child,
    screen: "",
    status: new Promise((resolve) => child.on("close", resolve)),
    until: (text) => vi.waitUntil(() => session.screen.includes(text), { timeout: 30_000, interval: 10 }),
    async answer(question, keys) {
      await session.until(question);
      child.stdin.write(keys);
    },
  };
  for (const stream of [child.stdout, child.stderr])
    stream.setEncoding("utf8").on("data", (text) => (session.screen += text));
  onTestFinished(() => void child.kill());
  return session;
}

/** Starts the command with pipes that stay open. */
export function start({ root, state }, ...args) {
  return watch(spawn(process.execPath, [BIN, "--state", state, ...args], { cwd: root }));
}

const IN_PTY = "import os, pty, sys; sys.exit(os.waitstatus_to_exitcode(pty.spawn(sys.argv[1:])))";

/** Starts the command on a real terminal. */
export function onTerminal({ root, state, env }, ...args) {
  const command = ["-c", IN_PTY, process.execPath, BIN, "--state", state, ...args];
  return watch(
    spawn("python3", command, { cwd: root, env: { PATH: process.env.PATH, TERM: "xterm-256color", ...env } }),
  );
}
