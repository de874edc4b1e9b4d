import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { Redis } from "ioredis";
import { onTestFinished } from "vitest";
import { folder } from "../support/folders.ts";
import { freePort } from "../support/ports.ts";
import { BIN } from "../support/runtime.ts";

const SERVER = ["redis-server", "valkey-server"].find((name) => spawnSync(name, ["--version"]).status === 0);

/** Starts a program, and waits until it prints `ready`. */
async function start(command, args, ready) {
  const child = spawn(command, args, { stdio: ["ignore", "pipe", "inherit"] });
  const exited = once(child, "exit");
  onTestFinished(() => void child.kill("SIGKILL"));
  await new Promise((resolve, reject) => {
    child.stdout.on("data", (chunk) => ready.test(chunk) && resolve());
    exited.then(([status]) => reject(new Error(`${command} ended with ${status}`)));
  });
  return Object.assign(child, { exited });
}

export async function startRedis(port, settings = []) {
  if (!SERVER) throw new Error("These tests need redis-server or valkey-server on PATH.");
  const at = port ?? (await freePort());
  const server = await start(
    SERVER,
    ["--bind", "127.0.0.1", "--port", `${at}`, "--save", "", "--dir", folder(), ...settings],
    /Ready/,
  );
  const queue = `redis://127.0.0.1:${at}`;
  const client = new Redis(queue).on("error", () => {});
  onTestFinished(() => client.disconnect());
  return { queue, port: at, server, client };
}

export function startWorker(queue, root) {
  return start(process.execPath, [BIN, "worker", "--queue", queue, "--root", root], /Serving/);
}
