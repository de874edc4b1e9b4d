import { expect, test, vi } from "vitest";
import * as z from "zod";
import { start, workspace } from "../cli/support.ts";
import { offering } from "../support/host-functions.ts";
import { safeworld, setUp } from "../support/runtime.ts";

const textOf = (pieces, stream) =>
  pieces
    .filter((piece) => piece.stream === stream)
    .map(({ text }) => text)
    .join("");

test("both streams arrive in order, while the run lasts", async () => {
  const heard = Promise.withResolvers();
  const { runtime } = await setUp(
    {},
    offering({ wait: { action: "wait", input: z.any(), query: () => heard.promise } }),
  );
  const pieces = [];
  const result = await runtime.run({
    code: `import { wait } from "safeworld:host"; console.log("a"); console.error("b"); console.log("c"); await wait(); console.error("d")`,
    onOutput: (piece) => pieces.push(piece) === 3 && heard.resolve(null),
  });
  expect(pieces.map(Object.values)).toEqual([
    ["stdout", "a\n", 1],
    ["stderr", "b\n", 1],
    ["stdout", "c\n", 1],
    ["stderr", "d\n", 1],
  ]);
  expect(result).toMatchObject({ ok: true, stdout: "a\nc\n", stderr: "b\nd\n" });
});

test("bytes that are not UTF-8 arrive whole, also from a run that fails", async () => {
  const { runtime } = await setUp();
  const writes = [[0xe2], [0x82, 0xac, 0xff, 0xf0, 0x9f], [0x98, 0x80], [0xc3]];
  const pieces = [];
  const result = await runtime.run({
    code: `for (const bytes of ${JSON.stringify(writes)}) process.stdout.write(Buffer.from(bytes)), console.error();
      throw new Error("late")`,
    onOutput: ({ stream, text, bytes }) => stream === "stdout" && pieces.push(bytes ? [...bytes] : text),
  });
  expect(pieces).toEqual([[0xe2, 0x82, 0xac, 0xff], "😀", [0xc3]]);
  expect(result).toMatchObject({ ok: false, stdout: "€\ufffd😀\ufffd", stdoutIsLossy: true });
  expect([...result.stdoutBytes]).toEqual(writes.flat());
});

test("a guest that never yields is heard", async () => {
  const { runtime } = await setUp();
  const stop = new AbortController();
  const code = `console.log("spinning"); for (;;);`;
  const result = await runtime.run({ code, signal: stop.signal, onOutput: () => stop.abort() });
  expect([result.error.code, result.stdout]).toEqual(["ABORTED", "spinning\n"]);
});

test("a run that starts again prints under the next attempt, and a listener that throws harms nothing", async () => {
  const warning = vi.spyOn(process, "emitWarning").mockImplementation(() => {});
  const { runtime } = await setUp();
  const pieces = [];
  const result = await runtime.run({
    code: `console.log("before"); console.log(require("fs").readFileSync(0, "utf8"))`,
    stdin: async () => "typed",
    onOutput(piece) {
      pieces.push(piece);
      throw new Error("listener");
    },
  });
  const attempts = Object.values(Object.groupBy(pieces, ({ attempt }) => attempt));
  expect(attempts.map((attempt) => textOf(attempt, "stdout"))).toEqual(["before\n", "before\ntyped\n"]);
  expect(result).toMatchObject({ ok: true, stdout: "before\ntyped\n" });
  expect(warning.mock.calls).toEqual([[expect.stringContaining("listener")]]);
  warning.mockRestore();
});

test("the command prints as the script does, and each line once", async () => {
  const code = `process.stdout.write("name\\r\\n? "); console.log(require("fs").readFileSync(0, "utf8"))`;
  const session = start(workspace({ "ask.cjs": code }), "run", "ask.cjs");
  await session.answer("? ", "Ada");
  session.child.stdin.end();
  expect([await session.status, session.screen]).toEqual([0, "name\r\n? Ada\n"]);
});

test("the command says so when a script that started again printed something else", async () => {
  const code = `console.log(crypto.randomUUID()); console.log(require("fs").readFileSync(0, "utf8"))`;
  const { stdout, stderr } = await safeworld({ ...workspace({ "id.cjs": code }), stdin: "end" }, "run", "id.cjs");
  expect(stdout).toMatch(/^[\w-]{36}\nend\n$/);
  expect(stderr).toMatch(/had to start again.*\n[\w-]{36}\n$/);
});
