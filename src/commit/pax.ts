/**
 * As much of the pax archive format as carries attributes. Libraries decode a record's value as UTF-8, and an extended
 * attribute is any bytes, so all text here is Latin-1.
 */

const BLOCK = 512;
const FIELD = { name: [0, 100], mode: [100, 8], size: [124, 12], type: [156, 1], prefix: [345, 155] } as const;
const TYPE = { file: "0", folder: "5", records: "x" };

export interface PaxEntry {
  path: string;
  records: Record<string, string>;
}

/** Each entry's path and records. Files' bytes are skipped. */
export async function* readPax(archive: AsyncIterable<Buffer>): AsyncGenerator<PaxEntry> {
  let pending: Buffer = Buffer.alloc(0);
  let skip = 0;
  let records: PaxEntry["records"] = {};
  for await (const chunk of archive) {
    pending = pending.length > 0 ? Buffer.concat([pending, chunk]) : chunk;
    for (;;) {
      [pending, skip] = [pending.subarray(skip), Math.max(0, skip - pending.length)];
      if (pending.length < BLOCK) break;
      const field = ([at, length]: readonly [number, number]): string =>
        pending.toString("latin1", at, at + length).split("\0", 1)[0] as string;
      const size = Number(records.size) || Number.parseInt(field(FIELD.size), 8) || 0;
      if (field(FIELD.type) === TYPE.records) {
        if (pending.length < BLOCK + size) break;
        records = parseRecords(pending.toString("latin1", BLOCK, BLOCK + size));
      } else {
        const name = records.path ?? [field(FIELD.prefix), field(FIELD.name)].filter(Boolean).join("/");
        if (name) yield { path: Buffer.from(name, "latin1").toString().replace(/\/$/, ""), records };
        records = {};
      }
      skip = BLOCK + padded(size);
    }
  }
}

/** An archive of empty files and of folders. */
export function* writePax(entries: Iterable<PaxEntry & { isFolder: boolean; mode: number }>): Generator<Buffer> {
  for (const { path, records, isFolder, mode } of entries) {
    const all = { ...records, path: Buffer.from(path).toString("latin1") };
    const text = Object.entries(all).map(formatRecord).join("");
    yield header(TYPE.records, mode, text.length);
    yield Buffer.from(text.padEnd(padded(text.length), "\0"), "latin1");
    yield header(isFolder ? TYPE.folder : TYPE.file, mode, 0);
  }
  yield Buffer.alloc(2 * BLOCK);
}

/** A record is `LENGTH KEY=VALUE\n`, and its length counts its own digits. */
function formatRecord([key, value]: [string, string]): string {
  const rest = ` ${key}=${value}\n`;
  return rest.length + String(rest.length + String(rest.length).length).length + rest;
}

function parseRecords(text: string): PaxEntry["records"] {
  const records: PaxEntry["records"] = {};
  for (let at = 0, length = 0; at < text.length; at += length || text.length) {
    const [space, equals] = [text.indexOf(" ", at), text.indexOf("=", at)];
    length = Number(text.slice(at, space));
    records[text.slice(space + 1, equals)] = text.slice(equals + 1, at + length - 1);
  }
  return records;
}

function header(type: string, mode: number, size: number): Buffer {
  const block = Buffer.alloc(BLOCK);
  const [CHECKSUM, MAGIC] = [148, 257];
  block.write("entry", FIELD.name[0]);
  block.write(mode.toString(8), FIELD.mode[0]);
  block.write(size.toString(8), FIELD.size[0]);
  block.write(type, FIELD.type[0]);
  block.write("ustar\x0000", MAGIC);
  block.write(" ".repeat(8), CHECKSUM);
  const sum = block.reduce((total, byte) => total + byte, 0);
  block.write(`${sum.toString(8).padStart(6, "0")}\0`, CHECKSUM);
  return block;
}

function padded(size: number): number {
  return Math.ceil(size / BLOCK) * BLOCK;
}
