import { expect, test } from "vitest";
import { sharedRuntime } from "./shared-runtime.ts";

const { runtime, write } = await sharedRuntime();

/** In each case the error is where `§` stands. */
const CASES = {
  "on the first line of CommonJS": [{ "a.cjs": "const a = 1; throw §new Error('x')" }, "Error: x"],
  "on the first line of a module": [{ "a.mjs": "import fs from 'fs'; export const a = fs.none.§b" }, "reading 'b'"],
  "in a default export": [{ "a.mjs": "export default §missing" }, "missing is not defined"],
  "after a shebang and CRLF": [{ "a.js": "#!/bin/node\r\n\r\n  null.§a\r\n" }, "reading 'a'"],
  "in an imported file": [{ "a.mjs": "import './b.cjs'", "b.cjs": "\n\n§missing()" }, "missing is not defined"],
  "after imports that are read through getters": [
    { "a.mjs": "import { n } from './b.mjs'\nconsole.log({ n }, n, n, §missing)", "b.mjs": "export let n; () => n++" },
    "missing is not defined",
  ],
  "in a call to one of Node's modules": [{ "a.cjs": "\nrequire('fs').§readFileSync('none')" }, "ENOENT"],
  "in the script that called a package": [
    { "a.cjs": "const p = require('p');\n§p()", "node_modules/p/index.js": "module.exports = () => null.a" },
    "reading 'a'",
  ],
  "of require in a module": [{ "a.mjs": "const fs = §require('fs')" }, "require is not defined in ES module scope"],
  "in a timer": [{ "a.mjs": "setTimeout(() => {\n  throw §new RangeError('late')\n})" }, "RangeError: late"],
  "in an unhandled rejection": [{ "a.mjs": "\nPromise.reject(§new Error('lost'))" }, "Error: lost"],
  "after a top-level await": [{ "a.mjs": "await 0;\nthrow §new Error('x')" }, "Error: x"],
  "in TypeScript": [{ "a.ts": "type A = 1;\nconst a: A = 1 as A; throw §new Error('x')" }, "Error: x"],
  "in TypeScript with an enum": [{ "a.ts": "enum E { A, B }\n\n\n      throw §new Error('x')" }, "Error: x"],
  "of syntax in CommonJS": [{ "a.cjs": "const a = §;" }, "SyntaxError: Unexpected token ';'"],
  "of syntax in a module": [{ "a.js": "import 'fs'\nconst a = (1 §2)" }, "SyntaxError: Unexpected number"],
  "of syntax after a return": [{ "a.cjs": "if (0) return\nconst a = §;" }, "SyntaxError: Unexpected token ';'"],
  "of syntax in TypeScript": [{ "a.ts": "const a: §= 1" }, "SyntaxError: Unexpected token"],
  "of syntax in an imported file": [{ "a.mjs": "import './b.mjs'", "b.mjs": "let a; let §a" }, "already been declared"],
  "of a function declared twice in a module": [
    { "a.mjs": "function f() {}\n§function f() {}" },
    "already been declared",
  ],
  "of an export that is not declared": [{ "a.mjs": "const a = 1; export { a, §b }" }, "Export 'b' is not defined"],
  "of a brace left open": [{ "a.cjs": "function f() {\n  f()§" }, "SyntaxError: Unexpected end of input"],
  "of a brace too many": [{ "a.cjs": "f()\n§}\nf()" }, "SyntaxError: Unexpected token '}'"],
  "of a block closed early and another left open": [{ "a.cjs": "f()\n§});\nf(function () {" }, "Unexpected token '}'"],
  "of a missing export": [
    { "a.mjs": "\nimport { sep, §none } from 'path'" },
    "does not provide an export named 'none'",
  ],
  "of a missing package": [{ "a.mjs": "\nimport a from §'none'" }, "Cannot find package 'none'"],
  "of a native addon": [{ "a.cjs": "§require('./b.node')", "b.node": "\0" }, "native addon"],
};

function markIn(text) {
  const lines = text.split("§")[0].split("\n");
  return `${lines.length}:${lines.at(-1).length + 1}`;
}

test.each(Object.entries(CASES))("an error %s has the guest's own position", async (_name, [files, message]) => {
  const file = write(Object.fromEntries(Object.entries(files).map(([name, text]) => [name, text.replace("§", "")])));
  const [name, text] = Object.entries(files).find(([, text]) => text.includes("§"));
  const place = `/workspace/${file.split("/")[0]}/${name}:${markIn(text)}`;

  const { error } = await runtime.run({ file });
  expect(error.message).toContain(message);
  expect(error.frame.split("\n")[0]).toBe(place);
  expect(error.stack).toContain(place);
  expect(error.stack).not.toContain("safeworld:");
});

test.each([
  "const a: number = 1;\nreturn [a, §missing]",
  "const a: number = 1;\nconst b = §;\nreturn a",
  "await 0;\nif (1) return 1;\nconst b = §;",
  "import 'fs';\nconst a: number = §;",
])("an error in the snippet %j has its own position", async (text) => {
  const { error } = await runtime.run({ code: text.replace("§", "") });
  expect(error.frame.split("\n")[0]).toBe(`/workspace/[code]:${markIn(text)}`);
});

test("a code frame shows the lines around the error, and a caret", async () => {
  const { error } = await runtime.run({ code: "1;\n2;\n3;\n\tnull.a;\n5;\n6;\n7;" });
  expect(error.frame.split("\n").slice(1)).toEqual([
    "  2 | 2;",
    "  3 | 3;",
    "> 4 | \tnull.a;",
    "    | \t     ^",
    "  5 | 5;",
    "  6 | 6;",
  ]);
});

test("a code frame of a minified line is short", async () => {
  const { error } = await runtime.run({ code: `${"0;".repeat(50_000)}null.a;${"0;".repeat(50_000)}` });
  const [, text, caret] = error.frame.split("\n");
  expect(text.length).toBeLessThan(200);
  expect(text[caret.indexOf("^")]).toBe("a");
});
