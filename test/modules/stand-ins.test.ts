import { expect, test } from "vitest";
import { setUp } from "../support/runtime.ts";

const FILES = {
  "node_modules/unrs-resolver/index.js": 'module.exports = require("./resolver.node")',
  "node_modules/mapped/package.json": '{ "exports": { ".": { "browser": "./b.js", "default": "./d.js" } } }',
  "node_modules/mapped/b.js": "",
  "node_modules/mapped/d.js": "",
  "node_modules/plain/package.json": '{ "main": "lib" }',
  "node_modules/plain/lib/index.js": "",
  "package.json": '{ "imports": { "#a": "./src/a.ts" } }',
  "src/a.ts": "",
  "src/a/index.js": "",
  "shared/extra.js": "",
};

const CASES = [
  [{ conditionNames: ["browser"] }, "mapped", "node_modules/mapped/b.js"],
  [{ conditionNames: ["node"] }, "mapped", "node_modules/mapped/d.js"],
  [{}, "mapped/b.js", undefined],
  [{}, "plain", "node_modules/plain/lib/index.js"],
  [{ extensions: [".js", ".ts"] }, "./a", "src/a.ts"],
  [{ extensions: [".js", ".ts"] }, "./a/", "src/a/index.js"],
  [{}, "#a", "src/a.ts"],
  [{ modules: ["node_modules", "shared"] }, "extra", "shared/extra.js"],
  [{ roots: ["/workspace"] }, "/shared/extra", "shared/extra.js"],
];

test("Jest's native resolver has a stand-in, which refuses the options that it lacks", async () => {
  const { runtime } = await setUp(FILES);
  const code = `const { ResolverFactory } = require("unrs-resolver");
    export default ([options, request]) => new ResolverFactory(options).sync("/workspace/src", request)`;
  for (const [options, request, found] of CASES) {
    const { value } = await runtime.run({ code, input: [options, request] });
    expect(value, request).toEqual(found ? { path: `/workspace/${found}` } : { error: expect.any(String) });
  }
  expect((await runtime.run({ code, input: [{ alias: {} }, "plain"] })).error?.message).toContain("option alias");
});
