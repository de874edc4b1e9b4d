import { expect, onTestFinished } from "vitest";
import { createRuntime } from "../../src/index.ts";

/** A runtime on a workspace in memory, closed when the test ends. */
export async function inMemory(files = {}, options = {}) {
  const runtime = await createRuntime({ files, ...options });
  onTestFinished(() => runtime.close());
  return runtime;
}

export const text = async (runtime, path, plan?) => Buffer.from(await runtime.readFile(path, { plan })).toString();

/** Runs `body` with `fs` in scope, and throws if it fails. */
export async function script(runtime, body, options = {}) {
  const result = await runtime.run({ code: `import fs from "node:fs"; ${body}`, ...options });
  if (result.error) throw new Error(result.error.message);
  return result;
}

export const refusal = (code, words) => ({ code, message: expect.stringContaining(words) });
