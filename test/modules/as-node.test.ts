import { expect, test } from "vitest";
import { underNode } from "./node.ts";
import { sharedRuntime } from "./shared-runtime.ts";

const { runtime, root, write } = await sharedRuntime();

const CASES = {
  "an import follows the variable that it names": {
    "main.mjs": `import { count, bump, Box, tag, ns as inner } from "./counter.mjs"; import * as ns from "./again.mjs";
      console.log(count); bump()
      count.toFixed()
      const shadow = (count) => count, { count: renamed = count } = {};
      console.log(count, { count }, ns.total, shadow(9), renamed, new Box(1), new inner.Box(2), tag\`a\`, typeof count);
      try { count = 5 } catch (error) { console.log(error.name, error.message) }
      export { count }; export default count;`,
    "again.mjs": `import { count } from "./counter.mjs"; export { count as total };`,
    "counter.mjs": `export let count = 0; export function bump() { [count] = [count + 1]; }
      export class Box { constructor(v) { this.v = v } } export const ns = { Box }; export function tag() { return this }`,
  },
  "every way to assign to an export is seen": {
    "main.mjs": `import * as m from "./m.mjs"; const before = { ...m }; new m.Changer(); console.log(before, { ...m });`,
    "m.mjs": `export let a = 0, b = 0, c = 0, d = 0, e = 0;
      export class Changer { field = a = 1; constructor() { b++; ({ c = 2 } = {}); for (d of [3]); (() => e ||= 4)() } }`,
  },
  "an assignment to an export is seen in a function that is otherwise passed over": {
    "main.mjs": `import { a, b, c, d, e, f, g, changers } from "./m.mjs"; import { été, warm } from "./n.mjs";
      for (const change of [...changers, warm]) change()?.next?.(); console.log(a, b, c, d, e, f(), g, été);`,
    "m.mjs": `export let a = 0, b = 0, c = 0, d = 0, e = 0, g = 0; export function f() { return "old" }
      class Base {} class Sub extends Base { #own = 5; constructor() { super(); e = this.#own + new.target.length } }
      export const changers = [() => { [...a] = "x" }, function () { (b)++ }, () => { \\u0063 = 3 },
        function* () { d = 4; yield }, () => { new Sub() }, () => { f = () => "new" }, () => { var x = 1; var y = g = 6; var z }];`,
    "n.mjs": "export let été = 0; export function warm() { été = 1 }",
  },
  "a cycle sees hoisted functions, and no variable before its declaration": {
    "main.mjs": `import { early, later } from "./b.mjs"; import { sep } from "node:path";
      export const value = 1; export function hoisted() { return sep } export default function () { return "anonymous" }
      console.log(early, later());`,
    "b.mjs": `import unnamed, { value, hoisted } from "./main.mjs";
      try { value } catch (error) { console.log(error.name, error.message) }
      export const early = [hoisted(), unnamed(), unnamed.name], later = () => value;`,
  },
  "modules that await run in order": {
    "main.mjs": `import "./a.mjs"; import "./b.mjs"; import { late } from "./c.mjs"; console.log("main", late);`,
    "a.mjs": `console.log("a starts"); await new Promise((resolve) => setTimeout(resolve, 5)); console.log("a ends");`,
    "b.mjs": `console.log("b");`,
    "c.mjs": `import "./a.mjs"; import "./d.mjs"; export let late; for await (late of [1, 2]) console.log("c", late);`,
    "d.mjs": `import { late } from "./c.mjs"; await 0; console.log("d");`,
  },
  "every form of export": {
    "main.mjs": `import * as all from "./all.mjs"; import f from "./f.mjs"; import c from "./c.mjs"; import g from "./g.mjs";
      import { "a b" as spaced } from "./all.mjs"; import sum from "./sum.mjs"
      console.log(Object.keys(all), all.y, all.nested.one, spaced, f.name, c.name, g.name, g().next() instanceof Promise, sum);
      console.log(String(all[Symbol.toStringTag]), Object.getPrototypeOf(all), Object.isExtensible(all), this);`,
    "all.mjs": `export * from "./one.mjs"; export * from "./two.mjs"; export * as nested from "./one.mjs";
      export const { x, z: [y = 4], ...rest } = { x: 1, z: [] }; export { x as "a b" }; export { default as f } from "./f.mjs"`,
    "one.mjs": "export const one = 1, clash = 1; export default 1",
    "two.mjs": `export const clash = 2; export { one } from "./one.mjs"`,
    "f.mjs": "export default () => {}",
    "c.mjs": "export default class {}\n[1].length",
    "g.mjs": "export /* a */ default\nasync function * /* ( */ () {}",
    "sum.mjs": "export default(1 + 2) // three",
  },
  "import.meta and import()": {
    "main.mjs": `console.log(import.meta.url, import.meta.dirname, import.meta.filename, import.meta.main);
      console.log(import.meta.resolve("./none.js"), import.meta.resolve("fs"), "import('x') import.meta");
      const [a, b, c] = await Promise.all([import("./a b.mjs"), import("./a%20b.mjs"), import("./a b.mjs?again")]);
      console.log(a === b, a === c, (await import("./d.json", { with: { type: "json" } })).default);
      console.log((await import("data:text/javascript,export default 6*7")).default);`,
    "a b.mjs": "console.log(import.meta.url, import.meta.main)",
    "d.json": "\uFEFF[1]",
  },
  "a module that throws throws the same error to each importer": {
    "main.mjs": `const fail = (name) => import(name).catch((error) => error);
      const [a, b] = [await fail("./bad.mjs"), await fail("./user.mjs")];
      console.log(a === b, a.detail, a.constructor.name, (await fail("./slow.mjs")).message);`,
    "user.mjs": `import "./bad.mjs"; console.log("unreachable")`,
    "bad.mjs": `console.log("once"); throw new (class Custom extends Error { detail = 1 })();`,
    "slow.mjs": `await 0; throw new Error("late")`,
  },
  "failures to import have Node's codes": {
    "main.mjs": `for (const name of ["./none.mjs", "none", "node:none", "https://a.example/x.js", "./a.txt", "p/hidden", "p", "#none", "q", "./wants.mjs", "./wants-cjs.mjs",
        "./wants", "./node_modules", "./node_modules/p/package.json"]) {
        await import(name).then(() => console.log("imported"), (error) => console.log(name, error.name, error.code)); }
      await import("./none.mjs").catch((error) => console.log(error.message));`,
    "a.txt": "text",
    "wants.mjs": `console.log("unreachable"); import { nothing } from "node:path";`,
    "wants-cjs.mjs": `import { a } from "./computed.cjs";`,
    "computed.cjs": `module.exports["a".trim()] = 1`,
    "node_modules/p/package.json": { exports: { "./x": "./x.js" } },
    "node_modules/q/package.json": { exports: "../p/x.js" },
  },
  "CommonJS has its module, cache and cycles": {
    "main.cjs": `console.log(require.main === module, module.id, this === exports, __filename, __dirname, module.loaded);
      exports.early = 1; console.log(require("./a"), require("./folder"), require("./data"), module.children.length);
      delete require.cache[require.resolve("./a")]; require("./a.js");
      for (const name of ["./none", "./throws", "./throws"]) try { require(name) } catch (e) { console.log(e.code, e.message) }
      console.log(require("fs") === require("node:fs"), require.resolve("path")); sloppy = 1;
      import("./folder/start.js").then(({ default: text }) => console.log(text)); return; console.log("unreachable")`,
    "a.js": `console.log(require.main === module, require("./main.cjs"), module.parent.id); module.exports = "a"`,
    "folder/package.json": { main: "start" },
    "folder/start.js": `module.exports = "start"`,
    "data.json": { a: 1 },
    "throws.js": `console.log("tried"); throw new Error("no")`,
  },
  "CommonJS and ES modules load each other": {
    "main.mjs": `import whole, { a, b } from "./outer.cjs"; import * as ns from "./inner.cjs"; import { b as starred } from "./star.mjs";
      import { createRequire } from "node:module"; const require = createRequire(import.meta.url);
      console.log(whole, a, b, starred, Object.keys(ns), require("./outer.cjs") === whole, require.main);
      console.log({ ...require("./esm.mjs") }, require("./replaces.mjs"), require("./esm.mjs") === require("./esm.mjs"));
      try { require("./waits.mjs") } catch (error) { console.log(error.code) }`,
    "outer.cjs": `module.exports = { ...require("./inner.cjs") }; module.exports.a = 1`,
    "inner.cjs": "exports.b = 2",
    "star.mjs": `export * from "./inner.cjs"`,
    "esm.mjs": "export default 1; export const c = 3",
    "replaces.mjs": `const f = "replaced"; export { f as "module.exports" }`,
    "waits.mjs": "await 0",
  },
  "the syntax or the package says what a .js file is": {
    "main.js": `import a from "./a.js"; import "./b.js"; import "./c.js"; import "./typed/d.js"; import "./e.js"; console.log(a)`,
    "a.js": "module.exports = `\nimport x from 'y'\n`",
    "b.js": "await 0; console.log(typeof require)",
    "c.js": "const require = 1; console.log(typeof module)",
    "e.js": "#!/usr/bin/env node\r\nconsole.log(import.meta.main);\r\n",
    "typed/package.json": { type: "module" },
    "typed/d.js": "console.log(typeof require)",
  },
  "packages resolve through exports, imports and pnpm's links": {
    "main.mjs": `import p from "p"; import x from "p/features/x"; import own from "app/own"; import inner from "#inner/own";
      import aliased from "#p"; import old from "@scope/old"; import deep from "@scope/old/lib/deep.js";
      import { createRequire } from "module";
      console.log(p, x, own, inner, aliased, old, deep, createRequire(import.meta.url)("p"), import.meta.resolve("p"));`,
    "package.json": { name: "app", exports: { "./own": "./own.mjs" }, imports: { "#inner/*": "./*.mjs", "#p": "p" } },
    "own.mjs": `export default "own"`,
    "node_modules/p": { linkTo: ".pnpm/p@1/node_modules/p" },
    "node_modules/.pnpm/p@1/node_modules/p/package.json": {
      exports: {
        ".": { browser: "./no.js", node: { import: "./i.mjs", require: "./r.cjs" } },
        "./features/*": "./f/*.js",
      },
    },
    "node_modules/.pnpm/p@1/node_modules/p/i.mjs": `export { default } from "q"`,
    "node_modules/.pnpm/p@1/node_modules/p/r.cjs": `module.exports = "required"`,
    "node_modules/.pnpm/p@1/node_modules/p/f/x.js": `module.exports = "x"`,
    "node_modules/.pnpm/p@1/node_modules/q": { linkTo: "../../q@1/node_modules/q" },
    "node_modules/.pnpm/q@1/node_modules/q/index.js": `module.exports = "q"`,
    "node_modules/@scope/old/package.json": { main: "lib" },
    "node_modules/@scope/old/lib/index.js": `module.exports = "old"`,
    "node_modules/@scope/old/lib/deep.js": `module.exports = "deep"`,
  },
  "TypeScript loses its types": {
    "main.ts": `import type { T } from "./none.ts"; import { type U, twice } from "./a.mts"; import b from "./b.cts";
      abstract class A<T> { declare x: T; private y?: number = 1 } class B extends A<string> {}
      console.log(twice<number>(2)!, b as string, new B());`,
    "a.mts": "export type U = 1; export const twice = <T,>(x: T): T[] => [x, x];",
    "b.cts": `const b: string = "b"; module.exports = b;`,
  },
  "require.extensions and Module's hooks are honoured": {
    "main.cjs": `const Module = require("module"), fs = require("fs");
      require.extensions[".up"] = (m, file) => m._compile("module.exports = " + fs.readFileSync(file, "utf8").toUpperCase(), file);
      const load = Module._load; Module._load = (name, ...rest) => (name === "virtual" ? 1 : load(name, ...rest));
      console.log(require("./a.up"), require("virtual"), Module.isBuiltin("node:fs"), Module.builtinModules.includes("path"));`,
    "a.up": `"text"`,
  },
  "the endings in require.extensions are tried in their order, in each folder": {
    "main.cjs": `require.extensions[".up"] = (m) => { m.exports = m.filename.slice(__dirname.length) };
      require("./lib/a.js"); console.log(require("./b"), require("./c"), require("./d"));
      const json = require.extensions[".json"]; delete require.extensions[".json"];
      try { require("./e") } catch (error) { console.log(error.code) }
      require.extensions[".json"] = json; console.log(require("./f"))`,
    "lib/a.js": `console.log(require("near"))`,
    "lib/node_modules/near.up": "",
    "node_modules/near.js": `module.exports = "far"`,
    "b.up": "",
    "b/index.js": `module.exports = "folder"`,
    "c/package.json": `{ "main": "entry" }`,
    "c/entry.up": "",
    "c/index.js": `module.exports = "index"`,
    "d.js": `module.exports = "usual"`,
    "d.up": "",
    "e.json": "1",
    "f.json": "1",
    "f.up": "",
  },
  "a built-in module's namespace has all its names": {
    "main.mjs": `import * as p from "node:process"; import * as fs from "fs";
      console.log(typeof p.version, typeof p.stdin, fs.promises === fs.default.promises)`,
  },
  "the folders in module.paths are searched in their order, with each package's exports": {
    "main.cjs": `module.paths.unshift(__dirname + "/first"); module.paths.push(__dirname + "/last");
      console.log(require("a"), require("b"), require("c"), require("c/part"), typeof require("path").join);
      try { require("c/old.js") } catch (error) { console.log(error.code) }`,
    "first/a.js": `module.exports = "first"`,
    "first/path.js": "",
    "node_modules/a.js": `module.exports = "usual"`,
    "node_modules/b.js": `module.exports = "usual"`,
    "last/b.js": `module.exports = "last"`,
    "last/c/package.json": `{ "main": "old.js", "exports": { ".": "./new.js", "./part": "./new.js" } }`,
    "last/c/old.js": `module.exports = "old"`,
    "last/c/new.js": `module.exports = "new"`,
  },
  "a folder that is taken out of module.paths is not searched": {
    "main.cjs": `const tried = (name) => { try { return typeof require(name) } catch (error) { return error.code } };
      module.paths = [__dirname + "/only"];
      console.log(tried("a"), tried("b"));
      module.paths = [];
      console.log(tried("c"), tried("path"), tried("./only/a.js"))`,
    "only/a.js": "",
    "node_modules/b.js": "",
    "node_modules/c.js": "",
  },
  "a folder that a replaced _nodeModulePaths adds is searched from each later module": {
    "main.cjs": `const Module = require("module"), usual = Module._nodeModulePaths;
      Module._nodeModulePaths = (folder) => [__dirname + "/app", ...usual(folder)];
      console.log(require("./lib/user.cjs"))`,
    "lib/user.cjs": `module.exports = [require("a"), module.paths.filter((path) => path.endsWith("/app")).length]`,
    "app/a.js": `module.exports = "app"`,
    "node_modules/a.js": `module.exports = "usual"`,
  },
  "resources are disposed of at a module's end": {
    "main.mjs": `import "./a.mjs"; console.log("main")`,
    "a.mjs": `await using a = { async [Symbol.asyncDispose]() { console.log("disposed") } }; console.log("a")`,
  },
};

test.concurrent.each(Object.entries(CASES))("as in Node, %s", async (_name, files) => {
  const file = write(files);
  const [expected, { exitCode, stdout, stderr, error }] = await Promise.all([
    underNode(root, file),
    runtime.run({ file }),
  ]);
  expect(expected).toMatchObject({ exitCode: 0, stderr: "" });
  expect(error).toBeNull();
  expect({ exitCode, stdout, stderr }).toEqual(expected);
});
