import { execFile } from "node:child_process";
import { expect, test } from "vitest";

// Each fact in native-notes/isolated-vm.md that no test of the product would point to if it changed.

/** Runs `body` in a process of its own, with a bare isolate. */
function bare(body) {
  const code = `const ivm = require("isolated-vm");
    const isolate = new ivm.Isolate({ memoryLimit: 32 }), context = isolate.createContextSync();
    const attempt = (act) => { try { return act(); } catch (error) { return error.message; } };
    const say = (value) => require("fs").writeSync(1, JSON.stringify(value));
    ${body}`;
  const command = ['ulimit -c 0; exec "$@"', "sh", process.execPath, "--no-node-snapshot", "-e", code];
  return new Promise((resolve) => {
    execFile("/bin/sh", ["-c", ...command], (error, stdout, stderr) =>
      resolve({ signal: error?.signal, said: stdout && JSON.parse(stdout), stderr }),
    );
  });
}

test("the memory limit does not keep a guest from aborting the whole process", async () => {
  const { signal, stderr } = await bare(`context.evalSync("'x'.repeat(2 ** 28).split('')")`);
  expect([signal, stderr]).toEqual([expect.stringMatching(/^SIG/), expect.stringContaining("invalid size")]);
});

test("the memory limit does not count a resizable buffer, and refuses a plain one with an ordinary error", async () => {
  const { said } = await bare(`say(["new ArrayBuffer(1e8, { maxByteLength: 1e8 }).byteLength", "new ArrayBuffer(1e8)"]
    .map((code) => attempt(() => context.evalSync(code))))`);
  expect(said).toEqual([1e8, "Array buffer allocation failed"]);
});

test("the timeout of a synchronous call covers the microtasks that it starts", async () => {
  const { said } =
    await bare(`const start = context.evalSync("() => { Promise.resolve().then(() => { for (;;); }) }", { reference: true });
    say(attempt(() => start.applySync(undefined, [], { timeout: 20 })))`);
  expect(said).toBe("Script execution timed out.");
});

test("an unhandled rejection is thrown from the call that left it, with the caller's stack added", async () => {
  const { said } = await bare(
    `try { context.evalSync("void Promise.reject(new Error('left'))") } catch (error) { say(error.stack) }`,
  );
  expect(said).toMatch(/^Error: left\n.*\n {4}at \(<isolated-vm boundary>\)\n.*\[eval\]/s);
});

test("disposing of an isolate from a callback stops a guest that catches everything", async () => {
  const { said } = await bare(`context.global.setSync("stop", () => { if (!isolate.isDisposed) isolate.dispose(); });
    say(attempt(() => context.evalSync("for (;;) try { stop() } catch {}")))`);
  expect(said).toMatch(/disposed/);
});

test("a callback can run a script in the isolate that called it, and hand back its value with no handle", async () => {
  const { said } = await bare(`const script = isolate.compileScriptSync("() => 7");
    context.global.setSync("load", () => script.runSync(context, { reference: true }).derefInto({ release: true }));
    say(context.evalSync("load() instanceof Function && load()()"))`);
  expect(said).toBe(7);
});

test("the collector can erase an unhandled rejection", async () => {
  const code =
    "Promise.reject(new Error('left')); for (let i = 0; i < 1e6; i++) globalThis.sink = [{ i }]; 'unnoticed'";
  expect((await bare(`say(attempt(() => context.evalSync(${JSON.stringify(code)})))`)).said).toBe("unnoticed");
});
