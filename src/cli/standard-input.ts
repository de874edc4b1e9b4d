import fs from "node:fs";
import { misuse } from "../protocol/errors.ts";
import { printableLine } from "../util/printable.ts";

/** A pipe may stay open for ever with nothing in it, as under `ssh` or a CI job. */
const SILENT_PIPE_MS = 200;

let whole: Promise<Buffer> | undefined;

export function readStdin(): Promise<Buffer> {
  whole ??= process.stdin.toArray().then(Buffer.concat);
  return whole;
}

/** A pipe that is still open would keep this process alive. */
export function releaseStdin(): void {
  if (whole) process.stdin.destroy();
}

/** An agent or a workflow has no standard input. Run without the text that was meant for it, it would seem to succeed. */
export async function refuseStdin(name: string, advice: string): Promise<void> {
  if (process.stdin.isTTY) return;
  const isPipe = fs.fstatSync(0).isFIFO();
  const found = await peek();
  const message = `${name} does not read standard input. ${advice} If the input is not meant for it, add < /dev/null.`;
  if (found === "data") misuse(message);
  // A slow program may still write to it. What Node gives a child by default is a socket, and needs no note.
  if (found === "silence" && isPipe) process.stderr.write(`${printableLine(message)}\n`);
}

async function peek(): Promise<"data" | "end" | "silence"> {
  const { promise, resolve } = Promise.withResolvers<"data" | "end" | "silence">();
  // A host that was busy reads its input only after its timers.
  const timer = setTimeout(() => setImmediate(resolve, "silence"), SILENT_PIPE_MS);
  process.stdin
    .once("data", () => resolve("data"))
    .once("end", () => resolve("end"))
    .once("error", () => resolve("end"));
  const found = await promise;
  clearTimeout(timer);
  process.stdin.destroy();
  return found;
}
