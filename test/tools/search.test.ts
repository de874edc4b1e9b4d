import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { setUpTools } from "./support.ts";

const PROJECT = {
  ".gitignore": "dist/\n*.log\n",
  ".git/HEAD": "needle",
  ".github/ci.yml": "needle",
  ".env": "needle",
  "blob.bin": "needle\0",
  "dist/out.js": "needle",
  "src/.gitignore": "!keep.log\n",
  "src/keep.log": "needle",
  "src/lib/drop.log": "needle",
  "src/lib/Main.ts": "one\r\nneedle\r\nthree\r\nfour\r\nfive\r\nNeedle(é)\r\n",
};

test("grep passes over what git ignores and what is secret, without a refusal", async () => {
  const { call, text } = await setUpTools(PROJECT);
  expect(await call("grep", { pattern: "^needle$" })).toEqual({
    ok: true,
    text: ".github/ci.yml:1: needle\nsrc/keep.log:1: needle\nsrc/lib/Main.ts:2: needle",
    refusals: [],
  });
  expect(await text("grep", { pattern: "needle", path: "src/lib" })).toBe("Main.ts:2: needle");
  expect(await text("grep", { pattern: "needle", path: "dist" })).toBe("out.js:1: needle");
  expect(await text("grep", { pattern: "needle", glob: "*.{yml,md}" })).toBe(".github/ci.yml:1: needle");
  expect(await text("grep", { pattern: "haystack" })).toBe("No matches found");
  await call("write", { path: "pending.txt", content: "haystack" });
  expect(await text("grep", { pattern: "haystack" })).toBe("pending.txt:1: haystack");
});

test("grep takes ripgrep's dialect and options", async () => {
  const { call, text } = await setUpTools({ ...PROJECT, "wide.txt": `${"x".repeat(9000)}pin${"x".repeat(9000)}` });
  const grep = (input) => text("grep", { path: "src/lib/Main.ts", ...input });
  for (const pattern of ["(?i)NEEDLE\\(", "\\A[[:upper:]]", "(?P<word>\\p{Lu})", "\\)(?!\\s)"]) {
    expect(await grep({ pattern }), pattern).toBe("Main.ts:6: Needle(é)");
  }
  expect(await grep({ pattern: "needle(", literal: true, ignoreCase: true })).toBe("Main.ts:6: Needle(é)");
  expect(await grep({ pattern: "needle|three", context: 1 })).toBe(
    "Main.ts-1- one\nMain.ts:2: needle\nMain.ts:3: three\nMain.ts-4- four",
  );
  expect(await grep({ pattern: "e", limit: 1 })).toMatch(/^Main.ts:1: one\n\n\[Stopped at 1 matches/);
  expect(await grep({ pattern: "pin", path: "wide.txt" })).toMatch(/^wide.txt:1: \.\.\. x{250}pinx{247}\.\.\./);
  expect(await call("grep", { pattern: "(" })).toMatchObject({
    ok: false,
    text: expect.stringContaining("Invalid regular"),
  });
});

test("grep never reads a pattern as something that ripgrep would not", async () => {
  const lines = ["a[0] = 1", "un café noir", '"Zoë"', "it’s", "😀", "😁 cafés", "dos\r", "f(x) { y-z"];
  const { call, text } = await setUpTools({ a: `${lines.join("\n")}\n` });
  for (const [pattern, numbers] of [
    ["\\[[^]]*\\] =", "1"],
    ["[]x] ", "1"],
    ["\\bcafé\\b", "2"],
    ["\\bcaf\\b", ""],
    ['"\\w+"', "3"],
    ["\\x{2019}", "4"],
    ["[😀]", "5"],
    ["^\\pL+$", "7"],
    ["[^[:ascii:]]$", "5"],
    ["\\r$", "7"],
    ["^[^\\r\\n]os$", "7"],
    ["\\) { [\\w-.]{3}$", "8"],
  ]) {
    expect.soft(((await text("grep", { pattern })).match(/(?<=^a:)\d/gm) ?? []).join(""), pattern).toBe(numbers);
  }
  for (const pattern of ["1\\nun", "\\Qa[0]\\E", "un\\hcaf", "[[:letter:]]", "\\<noir\\>"]) {
    expect.soft((await call("grep", { pattern })).ok, pattern).toBe(false);
  }
});

test("grep finds text however it was saved, or says why it may not have", async () => {
  const { text } = await setUpTools({
    "a-nul.js": "const separator = '\0';\nneedle é\n",
    "bom.txt": "\ufeffneedle é",
    "cr.txt": "hay\rneedle é\rhay",
    "data.bin": Buffer.from("\xff\0\nneedle", "latin1"),
    "latin1.txt": Buffer.from("needle é", "latin1"),
    "utf16.txt": Buffer.from("\ufeffneedle é\r\n", "utf16le").swap16(),
  });
  const [lines, ...notices] = (await text("grep", { pattern: "^needle" })).split("\n\n");
  expect(lines.split("\n")).toEqual([
    ...["a-nul.js:2: needle é", "bom.txt:1: needle é", "cr.txt:2: needle é"],
    ...["latin1.txt:1: needle \\xE9", "utf16.txt:1: needle é"],
  ]);
  expect(notices.join()).toMatch(/Binary files that match: data.bin.*Not UTF-8: latin1.txt/);
  expect(await text("grep", { pattern: "é", path: "latin1.txt" })).toContain("Not UTF-8: latin1.txt");
  expect(await text("grep", { pattern: "needle", path: "data.bin" })).toContain("match: data.bin");
});

test("a glob takes the punctuation of real folders as it is written", async () => {
  const odd = ["(shop)", "(.)photo", "[id]", "[...slug]", "[[...all]]", "@modal", "c++", "$id", "a (1)", "cafe\u0301"];
  const files = Object.fromEntries([...odd, "shop"].map((name) => [`app/${name}/page.ts`, "needle"]));
  const { text } = await setUpTools(files);
  for (const name of odd) {
    const glob = `app/${name.normalize()}/**`;
    expect(await text("find", { pattern: glob })).toBe(`app/${name}/page.ts`);
    expect(await text("grep", { pattern: "needle", glob })).toBe(`app/${name}/page.ts:1: needle`);
  }
  for (const pattern of ["app/[id]/*.[jt]s", "app/\\[id\\]/*.@(js|ts)", "**/[id]/*.(js|ts)", "[id]/*.{js,ts}"]) {
    expect(await text("find", { pattern, path: "app" }), pattern).toBe("[id]/page.ts");
  }
  expect(await text("find", { pattern: "*(1)" })).toBe("app/a (1)/");
  expect(await text("find", { pattern: "s*/" })).toBe("app/shop/");
});

test("a glob that finds nothing says so if its folder was not searched", async () => {
  const { root, text } = await setUpTools(PROJECT);
  fs.symlinkSync("src", path.join(root, "linked"));
  expect(await text("find", { pattern: "dist/**" })).toContain("dist was not searched");
  expect(await text("grep", { pattern: "needle", glob: "linked/**" })).toMatch(/No file matches.*linked was not/s);
  expect(await text("grep", { pattern: "needle", glob: "src" })).toContain("No file matches the glob src");
  expect(await text("grep", { pattern: "needle", path: "src/*.log" })).toContain("not a glob");
  expect(await text("find", { pattern: "src/*.none" })).toBe("No files found matching pattern");
});

test("a huge file is named, and does not end the search of its folder", async () => {
  const { root, text } = await setUpTools({ "dump.sql": "", "z.txt": "needle" });
  fs.truncateSync(path.join(root, "dump.sql"), 2 ** 30);
  expect(await text("grep", { pattern: "needle" })).toMatch(
    /^z.txt:1: needle\n\n\[Not searched: dump.sql \(over 32 MB\)/,
  );
});

test("find matches a name at any depth, and a path from the searched folder", async () => {
  const { text } = await setUpTools(PROJECT);
  expect(await text("find", { pattern: "main.*" })).toBe("src/lib/Main.ts");
  expect(await text("find", { pattern: "MAIN.*" })).toBe("No files found matching pattern");
  expect(await text("find", { pattern: "*.log" })).toBe("src/keep.log");
  expect(await text("find", { pattern: "./src/**/*.ts" })).toBe("src/lib/Main.ts");
  expect(await text("find", { pattern: "lib/*", path: "src" })).toBe("lib/Main.ts");
  expect(await text("find", { pattern: "*", path: "src", limit: 3 })).toMatch(
    /^.gitignore\nkeep.log\nlib\/\n\n\[Stopped/,
  );
});

test("a search shows only what the policy lets its actor read", async () => {
  const policy = { rules: [{ actor: "model", action: "fs.read", resource: "src/lib/**", verdict: "allow" }] };
  const { call } = await setUpTools(PROJECT, { policy });
  const { text, refusals } = await call("grep", { pattern: "needle" });
  expect(text).toBe("src/lib/Main.ts:2: needle\nsrc/lib/drop.log:1: needle");
  expect(refusals).toEqual([]);
});

test("only the files in which grep found something are inputs of the plan", async () => {
  const { call, plan, runtime, root } = await setUpTools({ found: "needle", searched: "hay" });
  await call("grep", { pattern: "needle" });
  await call("write", { path: "report", content: "one needle" });
  for (const name of ["found", "searched"]) fs.appendFileSync(path.join(root, name), "!");
  expect((await runtime.revalidate(plan().id)).changedInputs).toEqual(["found"]);
});
