import fs from "node:fs";

type FileEncoding = "UTF-8" | "UTF-16LE" | "UTF-16BE";

/** A file's text, and all that is needed to save it again as it was. */
export interface TextFile {
  /** Without its byte order mark. If `encoding` is unknown, each character is one byte. */
  text: string;
  encoding: FileEncoding | "unknown";
  hasBom: boolean;
  /** The file's lines end in CR alone, for which `text` has LF. Beside an LF, a CR ends no line. */
  endsInCr: boolean;
}

const BOM = "\ufeff";
const REPLACEMENT = "\ufffd";
/** Source code may hold a NUL or two. Archives, and UTF-16 with no mark, are full of them. */
const MAX_NUL_SHARE = 0.1;

function isFullOfNuls(text: string): boolean {
  return text.includes("\0") && text.length - text.replaceAll("\0", "").length > text.length * MAX_NUL_SHARE;
}

/** Nothing, if `marked` is binary. */
export function textFile(marked: string, encoding: TextFile["encoding"]): TextFile | undefined {
  if (isFullOfNuls(marked)) return undefined;
  const hasBom = marked.startsWith(BOM);
  const text = hasBom ? marked.slice(1) : marked;
  const endsInCr = !text.includes("\n") && text.includes("\r");
  return { text: endsInCr ? text.replaceAll("\r", "\n") : text, encoding, hasBom, endsInCr };
}

/** Whether `asUtf8`, which is a file's bytes read as UTF-8, may have lost some of them. */
export function mayBeLossy(asUtf8: string): boolean {
  return asUtf8.includes(REPLACEMENT);
}

/** Whether those bytes may start with the byte order mark of UTF-16. */
export function mayBeUtf16(asUtf8: string): boolean {
  return asUtf8.startsWith(REPLACEMENT.repeat(2));
}

/** Nothing, if the file is binary. */
export function readTextFile(path: string): TextFile | undefined {
  const asUtf8 = fs.readFileSync(path, "utf8");
  if (!mayBeLossy(asUtf8)) return textFile(asUtf8, "UTF-8");
  return decoded(fs.readFileSync(path), asUtf8);
}

/** The start of a file that is longer than `length` bytes, which shows how it is saved. */
export function readTextStart(path: string, length: number): TextFile | undefined {
  const bytes = Buffer.alloc(length);
  const descriptor = fs.openSync(path, "r");
  try {
    fs.readSync(descriptor, bytes, 0, length, 0);
  } finally {
    fs.closeSync(descriptor);
  }
  // The end may cut a CRLF, or a character of up to four bytes, in two.
  const readings = [0, 1, 2, 3].map((cut) => decoded(Buffer.from(bytes.subarray(0, length - cut))));
  const start = readings.find((file) => file && file.encoding !== "unknown") ?? readings[0];
  const hasOnlyFinalCr = start?.endsInCr && start.text.indexOf("\n") === start.text.length - 1;
  return hasOnlyFinalCr ? { ...start, text: start.text.slice(0, -1), endsInCr: false } : start;
}

function decoded(bytes: Buffer, asUtf8 = bytes.toString()): TextFile | undefined {
  const mark = bytes.toString("hex", 0, 2);
  if ((mark === "fffe" || mark === "feff") && bytes.length % 2 === 0) {
    const text = (mark === "fffe" ? bytes : bytes.swap16()).toString("utf16le");
    return text.isWellFormed() ? textFile(text, mark === "fffe" ? "UTF-16LE" : "UTF-16BE") : undefined;
  }
  if (bytes.equals(Buffer.from(asUtf8))) return textFile(asUtf8, "UTF-8");
  return bytes.includes(0) ? undefined : textFile(bytes.toString("latin1"), "unknown");
}

/** Saves `text` in the way that `file` was saved. */
export function saveLike(path: string, { encoding, hasBom, endsInCr }: TextFile, text: string): void {
  const marked = (hasBom ? BOM : "") + (endsInCr ? text.replace(/\r?\n/g, "\r") : text);
  const utf16 = encoding.startsWith("UTF-16") ? Buffer.from(marked, "utf16le") : undefined;
  fs.writeFileSync(path, (encoding === "UTF-16BE" ? utf16?.swap16() : utf16) ?? marked);
}

/** A line of `file` for a model to see. Bytes that are not UTF-8 are written as `\xE9`, since no encoding is guessed. */
export function shownLine({ encoding }: TextFile, line: string): string {
  if (encoding !== "unknown") return line;
  return line.replace(/[\x80-\xff]+/g, (run) => {
    const escaped = escape(run);
    try {
      return decodeURIComponent(escaped);
    } catch {
      return escaped.replaceAll("%", "\\x");
    }
  });
}

export function linesOf(text: string): string[] {
  const lines = text.split(text.includes("\r") ? /\r?\n/ : "\n");
  if (lines.at(-1) === "") lines.pop();
  return lines;
}

export function notUtf8(path: string): string {
  return `${path} is not UTF-8. It may be Latin-1, GBK or Shift JIS, which run_code can read with TextDecoder.`;
}

/** Half of a surrogate pair would be saved as U+FFFD. */
export function checkWellFormed(text: string, what: string): void {
  if (!text.isWellFormed()) throw new Error(`${what} holds half of a surrogate pair, which no text file can hold.`);
}
