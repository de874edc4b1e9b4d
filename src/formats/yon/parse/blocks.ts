import { quote } from "../report.ts";
import { readFields } from "./fields.ts";
import { Malformed, textOf, type YonRecord } from "./tree.ts";

const END = /^@END\b/;
const BOUNDARY = /\bboundary="?([\w-]+)/;
const LABEL = /[ \t]*([^\s|=]+)(?=[\s|]|$)/y;

/** Reads `@BEGIN` ... `@END`, whose content follows none of the format's other rules. */
export class BlockReader {
  readonly #lines: string[];
  /** Where each boundary last closes, so that no block searches the rest of the document in vain. */
  readonly #lastEnds = new Map<string | undefined, number>();

  constructor(lines: string[]) {
    this.#lines = lines;
    for (const [index, text] of lines.entries()) {
      if (END.test(text)) this.#lastEnds.set(BOUNDARY.exec(text)?.[1], index);
    }
  }

  /** Fills in the record whose tag ends at `start`, and returns the index of its `@END` line. */
  read(record: YonRecord, start: number): number {
    const label = this.#readMarker(record, start);
    const end = this.#findEnd(record);
    const closing: YonRecord = { tag: "END", fields: new Map(), line: end + 1, column: 1 };
    const closingLabel = this.#readMarker(closing, "@END".length);
    const pairs = ["boundary", "id"].map((key) => [textOf(record, key), textOf(closing, key)]);
    for (const [opened, closed] of [[label, closingLabel], ...pairs]) {
      if (opened === undefined || closed === undefined || opened === closed) continue;
      const message = `This @END names ${quote(closed)}, but the block on line ${record.line} has ${quote(opened)}.`;
      throw new Malformed(closing.line, 1, message);
    }
    record.content = this.#lines.slice(record.line, end).join("\n");
    return end;
  }

  /** Reads the fields and gives the label. The shorthand `json#order` is a label and an id. */
  #readMarker({ line, column, fields }: YonRecord, start: number): string | undefined {
    const text = this.#lines[line - 1] ?? "";
    LABEL.lastIndex = start;
    const [taken = "", word] = LABEL.exec(text) ?? [];
    const [label, id] = word?.split("#") ?? [];
    if (id) fields.set("id", { key: "id", value: { form: "bare", text: id }, line, column });
    readFields(text, line, start + taken.length, fields);
    return label?.toUpperCase();
  }

  /** A boundary or a length lets the content hold `@END` lines of its own. */
  #findEnd(record: YonRecord): number {
    const boundary = textOf(record, "boundary");
    const bounded = boundary !== undefined && (this.#lastEnds.get(boundary) ?? -1) >= record.line;
    let bytesLeft = boundary === undefined ? Number(textOf(record, "bytes")) || 0 : 0;
    for (let index = record.line; index < this.#lines.length; index++) {
      const text = this.#lines[index] ?? "";
      if (END.test(text) && (bounded ? BOUNDARY.exec(text)?.[1] === boundary : bytesLeft <= 0)) return index;
      if (bytesLeft > 0) bytesLeft -= Buffer.byteLength(text) + 1;
    }
    const message = "This block is never closed. End it with @END, at the start of a line and after all its bytes.";
    throw new Malformed(record.line, record.column, message, "E006");
  }
}
