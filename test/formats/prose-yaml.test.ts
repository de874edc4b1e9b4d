import * as fc from "fast-check";
import { expect, test } from "vitest";
import { readProseYaml } from "../../src/formats/prose-yaml.ts";

const read = (text, options = {}) =>
  readProseYaml(text, { rule: "parse", prose: ["note", "facts[]"], keys: ["note", "tools"], ...options });

test.each([
  "Summarize this: {input}",
  "fixes bug #12 # really",
  "{input}",
  "[draft] *new* & improved:",
  '"Quoted" at the start, and "the end"',
  "#1 priority",
  "C:\\notes\\today",
])("prose arrives whole: %s", (note) => {
  expect(read(`note: ${note}\nfacts:\n  - ${note}\nnext: 1`).value).toEqual({ note, facts: [note], next: "1" });
});

test("prose in quotes needs no escapes", () => {
  expect(read(`note: "C:\\data"\nfacts:\n- 'it's here'`).value).toEqual({ note: "C:\\data", facts: ["it's here"] });
});

test("ordinary YAML keeps its meaning, with every scalar as typed", () => {
  const text = `id: 007 # a comment: here\ntools: [a, b]\nnone:\nlist:\n- note: 'it''s' # c\n  on: true\nnote: |\n  note: a #b\n`;
  expect(read(text).value).toEqual({
    id: "007",
    tools: ["a", "b"],
    none: "",
    list: [{ note: "it's", on: "true" }],
    note: "note: a #b\n",
  });
});

test("prose may run over several lines, and later keys keep their line numbers", () => {
  const { value, lineOf } = read("note: one: 1\n  user: two\n\n  three\nlist:\n  - a\n  - b: c", { firstLine: 2 });
  expect(value).toMatchObject({ note: "one: 1 user: two\nthree" });
  expect([lineOf(["list", 1, "b"]), lineOf(["list", "missing"])]).toEqual([8, 6]);
});

test("a mark, CRLF, tabs and capitals change nothing", () => {
  expect(read("\uFEFFTop:\r\n\tNote: A: b\r\n", { lowerCaseKeys: true }).value).toEqual({ top: { note: "A: b" } });
});

test.each([
  ["a key indented under prose", "note: text\n  tools: read", /well-formed/],
  ["a repeated key", "a: 1\na: 2", /'a' twice/],
  ["an alias", "a: &x [1]\nb: [*x, *x]", /alias/],
  ["deep nesting", `a: ${"[".repeat(50)}${"]".repeat(50)}`, /levels deep/],
  ["bottomless nesting", `a: ${"[".repeat(10_000)}`, /well-formed/],
  ["a large file", `a: ${"x".repeat(70_000)}`, /64 KB/],
])("%s is a finding", (_, text, message) => {
  const { value, findings } = read(text);
  expect(value).toBeUndefined();
  expect(findings[0]).toMatchObject({ rule: "parse", message: expect.stringMatching(message) });
});

test("any text gives either a value or a finding", async () => {
  const piece = fc.constantFrom("note", "facts", ": ", ":", "\n", "  ", "- ", "#", '"', "'", "[", "{", "*a", "&a", "|");
  const property = fc.property(fc.array(piece, { maxLength: 30 }), (pieces) => {
    const { value, findings } = read(pieces.join(""));
    return (value === undefined) === findings.length > 0;
  });
  await fc.assert(property, { seed: 6, numRuns: 500 });
});
