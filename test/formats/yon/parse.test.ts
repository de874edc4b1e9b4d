import * as fc from "fast-check";
import { expect, test } from "vitest";
import { parse } from "../../../src/formats/yon/parse/index.ts";
import { textOf } from "../../../src/formats/yon/parse/tree.ts";
import { Report } from "../../../src/formats/yon/report.ts";
import { check } from "./support.ts";

const HEADER = "@DOC ver=2.0 | id=test | title=Test";

function parsed(text) {
  const report = new Report();
  return { tree: parse(text, report), findings: report.findings };
}

const recordOf = (text) => parsed(`${HEADER}\n${text}`).tree.records[0];

const fragments = fc.constantFrom(
  ...[
    "\n",
    "\r\n",
    " ",
    " | ",
    "|",
    "=",
    '"',
    "\\",
    "[",
    "]",
    "{",
    "}",
    ",",
    "->",
    "#",
    "@",
    ":int",
    "\0",
    "é",
    "1",
    "a",
  ],
  ...["\n@STEP rid=a op=std:io.print", "\n@STEP rid=b op=std:control.if", "\n@STEP rid=c op=std:control.foreach"],
  ...["\n@BEGIN X", "\n@END", " boundary=b", " bytes=3", " n=1", " in=[ref:x]", " out=[ref:x]", " args=[", "step=a"],
  ...[
    "then_step=b",
    "cond=",
    "\n@CHECK assert=",
    "\n@CATCH target=a do=c",
    "\n@PATCH target=a set=[",
    "\n@VOID target=b",
  ],
  ...[
    "\n@INPUT name=x",
    "\n@RULE op=*",
    " condition=",
    "__proto__",
    "constructor=",
    "file:",
    '{"toString":1}',
    "url:",
    " kind=policy",
  ],
);
const anyText = fc.oneof(
  fc.string({ unit: "binary" }),
  fc.array(fragments, { maxLength: 30 }).map((parts) => HEADER + parts.join("")),
);

test("the parser answers any text with a tree or with one error at a place in that text", async () => {
  const property = fc.property(anyText, (text) => {
    const { tree, findings } = parsed(text);
    expect(findings).toHaveLength(tree ? 0 : 1);
    for (const { rule, line, column } of findings) {
      expect(rule).toMatch(/^E00[16]$/);
      expect(column).toBeGreaterThan(0);
      expect(column).toBeLessThanOrEqual(text.split(/\r\n?|\n/)[line - 1].length + 1);
    }
  });
  await fc.assert(property, { seed: 8, numRuns: 3000 });
});

test("check answers any text with stages or findings, or passes it as a policy", async () => {
  const property = fc.asyncProperty(anyText, async (text) => {
    const { findings, stages } = await check(text);
    expect(stages !== undefined || findings.length > 0 || text.includes("kind=policy")).toBe(true);
  });
  await fc.assert(property, { seed: 8, numRuns: 2000 });
});

test("any text survives being quoted", async () => {
  const property = fc.property(fc.string({ unit: "binary" }), (written) => {
    const text = written.replaceAll("\r", "");
    const quoted = text.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n");
    expect(textOf(recordOf(`@NOTE text="${quoted}" | after=1`), "text")).toBe(text);
  });
  await fc.assert(property, { seed: 8, numRuns: 500 });
});

test("a byte order mark, CRLF, indentation, comments and tight pipes change nothing", () => {
  const { tree } = parsed(`\ufeff# A comment\r\n${HEADER}\r\n\r\n  @NOTE a=1|b="x y" # why\r\n\t| c:int=3\r\n`);
  expect(["a", "b", "c"].map((key) => textOf(tree.records[0], key))).toEqual(["1", "x y", "3"]);
  expect([...tree.records[0].fields.keys()]).toEqual(["a", "b", "c"]);
});

test("no character of a value is dropped", () => {
  const record = recordOf(String.raw`@NOTE url=https://a.test/?q=1&r=é | pattern="\d+\t" | map={"a": "} |"}`);
  expect(["url", "pattern", "map"].map((key) => textOf(record, key))).toEqual([
    "https://a.test/?q=1&r=é",
    "\\d+\t",
    '{"a": "} |"}',
  ]);
});

test("a block is verbatim, and its boundary or length lets it hold @END", () => {
  const content = '  @STEP "\\n\n@END TEXT\n| # x ';
  expect(recordOf(`@BEGIN TEXT | boundary=bnd_one_1\n${content}\n@END TEXT | boundary=bnd_one_1`).content).toBe(
    content,
  );
  expect(recordOf(`@BEGIN TEXT | bytes:bytes=${content.length}\n${content}\n@END TEXT`).content).toBe(content);
  expect(textOf(recordOf("@BEGIN json#order\n{}\n@END json#order"), "id")).toBe("order");
});

test.each([
  ['@NOTE text="open', "E001", 2, 12, /quote is never closed/],
  ["@NOTE in=[a,b | out=[c]", "E001", 2, 10, /'\[' is never closed/],
  ["@NOTE a=1\n  | a=2", "E001", 3, 5, /'a' is given twice/],
  ["@NOTE a=", "E001", 2, 9, /value is missing/],
  ["@NOTE a=[[[[[[1]]]]]]", "E001", 2, 13, /nest at most/],
  ["@step rid=a", "E001", 2, 1, /in capitals/],
  ["@BEGIN X\ntext", "E006", 2, 1, /never closed/],
  ["@BEGIN X\n@END Y", "E001", 3, 1, /names 'Y'/],
  [HEADER, "E001", 2, 1, /one @DOC/],
])("%j is refused at its line and column", (text, rule, line, column, message) => {
  expect(parsed(`${HEADER}\n${text}`).findings).toMatchObject([
    { rule, line, column, message: expect.stringMatching(message) },
  ]);
});

test("a document with no header, or too long, is refused", () => {
  expect(parsed("@NOTE a=1").findings[0].message).toMatch(/@DOC header is missing/);
  expect(parsed("@DOC id=a").findings[0].message).toMatch(/lacks 'ver'/);
  expect(parsed(HEADER.padEnd(2 ** 24 + 1)).findings[0].message).toMatch(/at most 16777216 characters/);
});
