import { expect, test } from "vitest";
import { expectAsNode } from "../support/as-node.ts";
import { setUp } from "../support/runtime.ts";
import { testOnNode24 } from "../support/versions.ts";

test("two names that are not UTF-8 never become one file", async () => {
  const { runtime } = await setUp();
  const code = `const fs = require("fs");
    fs.writeFileSync(Buffer.from("é\\ufffd"), "valid");
    try { fs.writeFileSync(Buffer.from([0xc3, 0xa9, 0xff]), "invalid"); } catch ({ code }) {
      return [code, fs.readFileSync("é\\ufffd", "utf8")];
    }`;
  expect((await runtime.run({ code })).value).toEqual(["ERR_UNAVAILABLE_IN_SANDBOX", "valid"]);
});

testOnNode24("a glob of dots alone matches what it does in Node", () =>
  expectAsNode(
    [".", "./", "./.", "..", "d/.", "d/..", "*/..", "**/.", "{.,d}", "./**", "**"].map(
      (pattern) => `return fs.globSync("${pattern}").sort()`,
    ),
    'const fs = require("fs"); fs.mkdirSync("d/e", { recursive: true })',
  ),
);

testOnNode24("the functions of fs have their names", () =>
  expectAsNode(
    [
      'return Object.keys(fs).filter((key) => /^[a-z]/.test(key) && typeof fs[key] === "function" && fs[key].name !== key)',
      'return Object.keys(fs.promises).filter((key) => !["constants", "watch"].includes(key) && fs.promises[key].name !== key)',
      'return fs.hasOwnProperty("stat")',
    ],
    'const fs = require("fs")',
  ),
);

testOnNode24("the working directory goes with a folder that is renamed", () =>
  expectAsNode(
    [
      'fs.renameSync("../../a", "../../c"); fs.mkdirSync("../../a/b", { recursive: true }); fs.writeFileSync("x", ""); return [fs.readdirSync(top + "/c/b"), fs.readdirSync(top + "/a/b")]',
      'fs.symlinkSync("c", top + "/link"); fs.renameSync(top + "/link", top + "/other"); return fs.readdirSync(".")',
    ],
    'const fs = require("fs"), top = process.cwd(); fs.mkdirSync("a/b", { recursive: true }); process.chdir("a/b")',
  ),
);
