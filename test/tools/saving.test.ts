import fs from "node:fs";
import path from "node:path";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { applyEdits } from "../../src/guest/programs/tools/edit.ts";
import { setUpTools } from "./support.ts";

const utf16 = (text) => Buffer.from(`\ufeff${text}`, "utf16le");
const SAVED = {
  "with a mark and CRLF": (text) => `\ufeff${text.replaceAll("\n", "\r\n")}`,
  "with CR alone": (text) => text.replaceAll("\n", "\r"),
  "with mixed line ends": (text) => text.replace("one\n", "one\r\n").replace("😀\n", "😀\r\n"),
  "with no final newline": (text) => text.replaceAll("\n", "\r\n").trimEnd(),
  "with a stray CR": (text) => text.replace("one", "o\rne").replace("😀", "😀\r\r"),
  "with a NUL": (text) => text.replace("one", "one\0"),
  "as UTF-16LE": (text) => utf16(text.replaceAll("\n", "\r\n")),
  "as UTF-16BE": (text) => utf16(text).swap16(),
};

test.each(["write", "edit"])("a file that is read and changed by %s is saved as it was before", async (tool) => {
  const saved = (text) =>
    Object.fromEntries(Object.entries(SAVED).map(([name, save]) => [name, Buffer.from(save(text))]));
  const { root, call, text, runtime, plan } = await setUpTools(saved("one\ntwo é\n😀\nfour\n"));
  for (const name of Object.keys(SAVED)) {
    const content = (await text("read", { path: name })).replace("two", "2½");
    const input = tool === "write" ? { content } : { oldText: "\ntwo é\n", newText: "\n2½ é\n" };
    expect(await call(tool, { path: name, ...input }), name).toMatchObject({ ok: true });
  }
  await runtime.commit(plan().id);
  const now = Object.keys(SAVED).map((name) => [name, fs.readFileSync(path.join(root, name))]);
  expect(Object.fromEntries(now)).toEqual(saved("one\n2½ é\n😀\nfour\n"));
});

test("write says what it kept, adds no second mark, and takes line ends that are spelt out", async () => {
  const { text, runtime, plan, read } = await setUpTools({ "a.txt": "\ufeffa\r\n", "b.bat": "b\n" });
  expect(await text("write", { path: "a.txt", content: "\ufeff1\n2\n" })).toContain("byte order mark and CRLF");
  await text("write", { path: "b.bat", content: "1\r\n" });
  await runtime.commit(plan().id);
  expect([read("a.txt"), read("b.bat")]).toEqual(["\ufeff1\r\n2\r\n", "1\r\n"]);
});

test("write needs no right to read, and reveals nothing without one", async () => {
  const policy = { rules: [{ action: "fs.write", verdict: "allow" }] };
  const { call } = await setUpTools({ "a.txt": "\ufeffa\r\n" }, { policy });
  expect(await call("write", { path: "a.txt", content: "b" })).toEqual({
    ok: true,
    text: "Wrote a.txt.",
    refusals: [],
  });
});

test.each([
  ["Latin-1", "636166e90a", "caf\\xE9\n"],
  ["GBK", "c4e3bac30a", "\\xC4\\xE3\\xBA\\xC3\n"],
  ["UTF-8 that was cut", "c3a920c3", "é \\xC3"],
])("a file in %s is said not to be UTF-8, and is not written back damaged", async (_, hex, shown) => {
  const { call, text, operations } = await setUpTools({ "a.txt": Buffer.from(hex, "hex") });
  expect((await text("read", { path: "a.txt" })).split("\n\n")).toEqual([expect.stringContaining("not UTF-8"), shown]);
  for (const content of [shown, "café"]) {
    expect(await call("write", { path: "a.txt", content })).toMatchObject({
      ok: false,
      text: expect.stringContaining("not UTF-8"),
    });
  }
  expect(operations()).toEqual([]);
});

test("half of a surrogate pair is neither written nor matched", async () => {
  const { text, operations } = await setUpTools({ "a.txt": "😀" });
  expect(await text("write", { path: "b.txt", content: "\ud83d" })).toContain("surrogate");
  expect(await text("edit", { path: "a.txt", oldText: "\ud83d", newText: "x" })).toContain("surrogate");
  expect(operations()).toEqual([]);
});

test.each([
  ["a\r\nb\nc\r\n", "a\nb\nc", "A\nB\nC", "A\r\nB\nC\r\n"],
  ["a\nb\r\nc\r\n", "b\n", "b\nnew\n", "a\nb\r\nnew\r\nc\r\n"],
  ["a\nb\r\nc", "c", "c\nd", "a\nb\r\nc\r\nd"],
  ["a\r\nb\nc\r\n", "a\nb\nc\n", "a\nc\n", "a\r\nc\r\n"],
  ["x = 'It’s old';", "x = 'It's old';", "y = 'It's new';", "y = 'It’s new';"],
  ["keep  \nold\n", "keep\nold", "keep\nnew\nmore", "keep  \nnew\nmore\n"],
  ["a  \nb", "a\nb", "a;\nb", "a;  \nb"],
  ["a  \r\nb\n", "a  \nb", "a\nb", "a\r\nb\n"],
  ["“a”", "“a”", '"a"', '"a"'],
])("in %j, an edit of %j to %j gives %j", (text, oldText, newText, edited) => {
  expect(applyEdits(text, [{ oldText, newText }])).toBe(edited);
});

/** A piece of a file: as it is saved, and as a model retypes it. */
const piece = fc.constantFrom(
  ...["a", "if", "(", "\t", "😀", "x y", "\r."].map((same) => [same, same]),
  ...[
    ["’", "'"],
    ["“", '"'],
    ["—", "-"],
    ["\u00a0.", " ."],
    ["e\u0301", "é"],
  ],
  ...["\n", "\r\n", "  \n", "\t\r\n", "\u00a0\n"].map((end) => [`;${end}`, ";\n"]),
);
const context = fc
  .array(piece, { maxLength: 12 })
  .map((pieces) => [0, 1].map((side) => pieces.map((one) => one[side]).join("")));
const word = fc.constantFrom("", "ONE", "TWO", "Ω");
/** Context, then words that change, each with more context after it. */
const passage = fc.tuple(context, context, fc.array(fc.tuple(word, word, context), { minLength: 1, maxLength: 3 }));

test("edit changes no byte outside the changed text, in any number of edits at once", async () => {
  await fc.assert(
    fc.property(fc.array(passage, { minLength: 1, maxLength: 4 }), (passages) => {
      const spelt = ([, start, changes], index, side, version) =>
        `<${index}${start[side]}${changes.map((change) => `[${change[version]}]${change[2][side]}`).join("")}>`;
      const file = (version) => passages.map((one, index) => one[0][0] + spelt(one, index, 0, version)).join("");
      const edits = passages.map((one, index) => ({
        oldText: spelt(one, index, 1, 0),
        newText: spelt(one, index, 1, 1),
      }));
      expect(applyEdits(file(0), edits.toReversed())).toBe(file(1));
    }),
    { seed: 7, numRuns: 500 },
  );
});

test("edit adds and removes whole lines without touching the lines around them", async () => {
  const line = fc.tuple(fc.constantFrom("kept", "removed", "added"), fc.constantFrom("\n", "\r\n", " \n", " \r\n"));
  await fc.assert(
    fc.property(fc.array(line, { maxLength: 10 }), (given) => {
      const lines = [["kept", "\r\n"], ...given].map(([fate, end], n) => ({
        fate,
        saved: `${fate}’${n}${end}`,
        typed: `${fate}'${n}\n`,
      }));
      const all = (form, but) => lines.flatMap((one) => (one.fate === but ? [] : one[form]));
      const edit = { oldText: all("typed", "added").join(""), newText: all("typed", "removed").join("") };
      const edited = applyEdits(all("saved", "added").join(""), [edit]).split(/(?<=\n)/);
      expect(edited.map((one) => one.replace("’", "'").trimEnd())).toEqual(
        all("typed", "removed").map((one) => one.trimEnd()),
      );
      expect(edited.filter((one) => one.startsWith("kept"))).toEqual(
        lines.flatMap((one) => (one.fate === "kept" ? one.saved : [])),
      );
    }),
    { seed: 7, numRuns: 500 },
  );
});

test.each([
  ["utf16le", "\ufeff"],
  ["utf8", "\ufeff"],
  ["utf8", ""],
])("write keeps the encoding and line ends of a file too large to read (%s)", async (encoding, mark) => {
  const line = Buffer.from("a😀é\r\n", encoding);
  const old = Buffer.concat([Buffer.from(mark, encoding), Buffer.alloc(line.length * 4_000_000, line)]);
  const { text, runtime, plan } = await setUpTools({ big: old });
  expect(await text("write", { path: "big", content: "é\nb\n" })).toMatch("CRLF line ends");
  const saved = await runtime.readFile("big", { plan: plan().id });
  expect(Buffer.from(saved).toString(encoding)).toBe(`${mark}é\r\nb\r\n`);
});

test("write says that it cannot keep the encoding of a file that it may not read", async () => {
  const rules = ["fs.write", "fs.list"].map((action) => ({ action, resource: "**", verdict: "allow" }));
  const { text } = await setUpTools({ old: "a\r\n" }, { policy: { rules } });
  expect(await text("write", { path: "old", content: "b\n" })).toMatch(/may not read.*UTF-8/);
  expect(await text("write", { path: "new", content: "b\n" })).toBe("Wrote new.");
});

test("write does not take the first half of a large file's CRLF for a line end", async () => {
  const { text, runtime, plan } = await setUpTools({ big: `${"a".repeat(65_535)}\r\n${"b".repeat(2 ** 25)}` });
  await text("write", { path: "big", content: "a\nb\n" });
  expect(`${Buffer.from(await runtime.readFile("big", { plan: plan().id }))}`).toMatch(/^a\r?\nb\r?\n$/);
});

test("write keeps a large file's CRs when its start ends in a blank line and half of a character", async () => {
  const { text, runtime, plan } = await setUpTools({ big: `${"a".repeat(65_532)}\r\r€${"b".repeat(2 ** 25)}` });
  await text("write", { path: "big", content: "é\nb\n" });
  expect(`${Buffer.from(await runtime.readFile("big", { plan: plan().id }))}`).toBe("é\rb\r");
});
