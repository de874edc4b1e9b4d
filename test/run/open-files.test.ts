import { expect, test } from "vitest";
import { createRuntime } from "../../src/index.ts";

const PRELUDE = `import fs from "node:fs"; const read = (name) => fs.readFileSync(name, "utf8")`;

/** Each is a notebook, and what its last cell gives. A cell that ends in `fail()` fails. */
const NOTEBOOKS = {
  "a log that is rotated": [
    `const fd = fs.openSync("log", "a"); fs.writeSync(fd, "one")`,
    `fs.renameSync("log", "log.1"); fs.writeFileSync("log", "new")`,
    `fs.writeSync(fd, "two"); [read("log"), read("log.1")]`,
    ["new", "onetwo"],
  ],
  "a stream whose folder is moved": [
    `fs.mkdirSync("d"); const stream = fs.createWriteStream("d/x"); stream.write("a")`,
    `fs.renameSync("d", "e")`,
    `await new Promise((done) => stream.end("b", done)); read("e/x")`,
    "ab",
  ],
  "a file that is replaced, in that cell": [
    `const fd = fs.openSync("old")`,
    `fs.writeFileSync("new", "new"); fs.renameSync("new", "old"); read(fd)`,
    "0123456789",
  ],
  "a file that is removed, in a later cell": [
    `const fd = fs.openSync("old", "r+")`,
    `fs.rmSync("old"); fs.writeFileSync("old", "other")`,
    `try { fs.writeSync(fd, "X") } catch (error) { fs.closeSync(fd); [error.message, read("old")] }`,
    [expect.stringMatching(/EBADF.*removed/s), "other"],
  ],
  "a file that its mode would no longer let it open": [
    `const fd = fs.openSync("key", "w", 0o400)`,
    `fs.writeSync(fd, "secret"); read("key")`,
    "secret",
  ],
  "a write that is dropped": [
    `const fd = fs.openSync("log", "w"); fs.writeSync(fd, "one")`,
    `fs.writeSync(fd, "dropped"); fail()`,
    `fs.writeSync(fd, "two"); read("log")`,
    "onetwo",
  ],
  "a write that the host drops": [
    `const fd = fs.openSync("log", "w"); fs.writeSync(fd, "one")`,
    `fs.writeSync(fd, "dropped"); let deep = []; for (let n = 0; n < 2000; n++) deep = [deep]; deep // fail()`,
    `fs.writeSync(fd, "two"); read("log")`,
    "onetwo",
  ],
  "a move and a removal that are dropped": [
    `const fd = fs.openSync("old"), byte = Buffer.alloc(1)`,
    `fs.readSync(fd, byte); fs.renameSync("old", "new"); fail()`,
    `fs.readSync(fd, byte); fs.rmSync("old"); fail()`,
    "read(fd)",
    "23456789",
  ],
  "a truncation that is dropped": [
    `const fd = fs.openSync("old", "w"); fail()`,
    `try { fs.writeSync(fd, "X") } catch (error) { fs.closeSync(fd); [error.message, read("old")] }`,
    [expect.stringMatching(/EBADF.*failed/s), "0123456789"],
  ],
};

test.each(Object.entries(NOTEBOOKS))("an open file stays the same file from cell to cell: %s", async (_, notebook) => {
  await using runtime = await createRuntime({ files: { old: "0123456789" } });
  const cells = runtime.interpreter();
  const codes = [PRELUDE, ...notebook.slice(0, -1)];
  const results = await Promise.all(codes.map((code) => cells.run({ code })));
  expect(results.map(({ ok }) => ok)).toEqual(codes.map((code) => !code.endsWith("fail()")));
  expect(results.at(-1).value).toEqual(notebook.at(-1));
});
