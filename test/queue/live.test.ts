import { expect, onTestFinished, test, vi } from "vitest";
import { startWorker as serve } from "../../src/index.ts";
import { folder } from "../support/folders.ts";
import { setUp } from "../support/runtime.ts";
import { startRedis, startWorker } from "./servers.ts";

async function worker(options) {
  const started = await serve(options);
  onTestFinished(() => started.close());
  return started;
}

test("output is live through the queue, and a run gets the mounts that it names from where its worker has them", async () => {
  const { queue } = await startRedis();
  const packages = folder({ "node_modules/one/index.js": "module.exports = 1" });
  const { runtime, root } = await setUp({}, { queue, packages, mounts: { "/data": folder({ a: "host's" }) } });
  await worker({ queue, root, packages, mounts: { "/data": folder({ a: "worker's" }), "/other": folder() } });
  const stop = new AbortController();
  const pieces = [];
  const { error } = await runtime.run({
    code: `const fs = require("fs"); console.log(require("one"), fs.existsSync("/other")); console.error(fs.readFileSync("/data/a", "utf8")); for (;;);`,
    signal: stop.signal,
    onOutput: ({ stream, text }) => pieces.push([stream, text]) === 2 && stop.abort(),
  });
  expect([error.code, pieces]).toEqual([
    "ABORTED",
    [
      ["stdout", "1 false\n"],
      ["stderr", "worker's\n"],
    ],
  ]);

  const other = await setUp({}, { queue, root, mounts: { "/none": folder() } });
  expect((await other.runtime.run({ code: "1" })).error.message).toContain("--mount /none=DIR");
});

test("an interpreter takes no run's place on its worker, and does not keep the worker from stopping", async () => {
  const { queue } = await startRedis();
  const { runtime, root } = await setUp({}, { queue });
  const first = await worker({ queue, root, concurrency: 1 });
  const cells = runtime.interpreter();
  await cells.run({ code: "let n = 1" });
  expect((await runtime.run({ code: "return 5" })).value).toBe(5);
  expect(await cells.run({ code: "console.log(n); ++n" })).toMatchObject({ value: 2, stdout: "1\n" });
  await first.close();
  expect((await cells.run({ code: "n" })).error.code).toBe("INTERPRETER_LOST");
});

test("a killed worker's cell goes to no other", async () => {
  const { queue } = await startRedis();
  const { runtime, root } = await setUp({}, { queue });
  const first = await startWorker(queue, root);
  const cells = runtime.interpreter();
  await cells.run({ code: "let n = 1" });
  await worker({ queue, root });
  const onOutput = vi.fn(() => first.kill("SIGKILL"));
  const { error } = await cells.run({ code: "console.log('once'); for (;;);", onOutput });
  expect([error.code, onOutput.mock.calls.length]).toEqual(["INTERPRETER_LOST", 1]);
  expect((await cells.run({ code: "typeof n" })).value).toBe("undefined");
}, 60_000);
