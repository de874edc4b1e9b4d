import { spawn } from "node:child_process";
import { once } from "node:events";
import { onTestFinished } from "vitest";
import { BIN } from "./runtime.ts";

/** Starts `safeworld review`, and gives its address. */
export async function startReview({ root, state }, ...flags) {
  const child = spawn(process.execPath, [BIN, "review", "--root", root, "--state", state, "--json", ...flags]);
  onTestFinished(() => void child.kill());
  const [line] = await once(child.stdout, "data");
  return JSON.parse(line).url;
}
