import { WORKFLOW_LIMITS } from "../limits.ts";
import { quote, type Report } from "../report.ts";
import { BlockReader } from "./blocks.ts";
import { readFields } from "./fields.ts";
import { Malformed, type Tree, textOf, type YonRecord } from "./tree.ts";

const TAG = /@([A-Z0-9_]+)(?=[\s|]|$)/y;

/** Phase 1: text to a tree, or else one located error in the report. It has no effects and never throws. */
export function parse(text: string, report: Report): Tree | undefined {
  try {
    return readTree(text);
  } catch (error) {
    if (!(error instanceof Malformed)) throw error;
    report.error(error.code, error.place, error.message);
    return undefined;
  }
}

function readTree(source: string): Tree {
  if (source.length > WORKFLOW_LIMITS.documentCharacters) {
    throw new Malformed(1, 1, `A document holds at most ${WORKFLOW_LIMITS.documentCharacters} characters. Split it.`);
  }
  const lines = source.split(/\r\n?|\n/);
  const blocks = new BlockReader(lines);
  const records: YonRecord[] = [];
  for (let index = 0; index < lines.length; index++) {
    const text = lines[index] ?? "";
    // A byte order mark counts as white space.
    const start = text.search(/\S/);
    if (start < 0 || text[start] === "#") continue;
    const previous = records.at(-1);
    if (text[start] === "|" && previous && previous.content === undefined) {
      readFields(text, index + 1, start, previous.fields);
      continue;
    }
    if (records.length === 1) requireHeader(previous);
    const record = openRecord(text, index + 1, start);
    const afterTag = start + record.tag.length + 1;
    if (record.tag === "BEGIN") index = blocks.read(record, afterTag);
    else readFields(text, index + 1, afterTag, record.fields);
    if (record.tag === "DOC" && previous) throw new Malformed(record.line, record.column, "A document has one @DOC.");
    records.push(record);
  }
  return { header: requireHeader(records[0]), records: records.slice(1) };
}

function openRecord(text: string, line: number, start: number): YonRecord {
  TAG.lastIndex = start;
  const tag = TAG.exec(text)?.[1];
  const column = start + 1;
  if (tag === "END") throw new Malformed(line, column, "This @END closes no block.");
  if (tag) return { tag, fields: new Map(), line, column };
  const advice = "A line is a record (@TAG, in capitals), a continuation (| ...) or a comment (# ...).";
  throw new Malformed(line, column, `Stray text ${quote(text.trim())} is not a record. ${advice}`);
}

function requireHeader(record: YonRecord | undefined): YonRecord {
  const { line = 1, column = 1 } = record ?? {};
  const example = '@DOC ver=2.0 | id=NAME | title="TITLE"';
  if (record?.tag !== "DOC") throw new Malformed(line, column, `The @DOC header is missing. Start with: ${example}`);
  const missing = ["ver", "id"].find((key) => !textOf(record, key));
  if (missing) throw new Malformed(line, column, `The @DOC header lacks '${missing}'. Write: ${example}`);
  return record;
}
