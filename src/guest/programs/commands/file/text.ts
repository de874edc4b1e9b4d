import { type Bytes, isAscii, isUtf8, splitLines, toText } from "../../system.ts";
import type { Kind } from "./binary.ts";

export interface Encoding {
  name: string;
  charset: string;
  text: string;
}

// biome-ignore lint/suspicious/noControlCharactersInRegex: it lists those that text may hold.
const NOT_TEXT = /[^\x07-\r\x1b -~\x80-\uffff]/;
const LONG_LINE = 300;

/** `isCut` says that the file goes on, perhaps in the middle of a character. */
export function encodingOf(head: Bytes, isCut: boolean): Encoding | undefined {
  const order = ["\xff\xfe", "\xfe\xff"].indexOf(head.slice(0, 2));
  if (order >= 0) {
    const text = head
      .slice(2)
      .replace(/../gs, (pair) => String.fromCharCode(pair.charCodeAt(order) + 256 * pair.charCodeAt(1 - order)));
    const [name, charset] = [
      `Unicode text, UTF-16, ${order ? "big" : "little"}-endian`,
      order ? "utf-16be" : "utf-16le",
    ];
    if (!NOT_TEXT.test(text)) return { name, charset, text };
  }
  if (NOT_TEXT.test(head)) return undefined;
  if (isAscii(head)) return { name: "ASCII", charset: "us-ascii", text: head };
  if (isUtf8(isCut ? head.replace(/[\xc0-\xff][\x80-\xbf]{0,2}$/, "") : head)) {
    const hasMark = head.startsWith("\xef\xbb\xbf");
    return {
      name: `Unicode text, UTF-8${hasMark ? " (with BOM)" : ""}`,
      charset: "utf-8",
      text: toText(head.slice(hasMark ? 3 : 0)),
    };
  }
  const isIso = !/[\x80-\x84\x86-\x9f]/.test(head);
  return {
    name: isIso ? "ISO-8859" : "Non-ISO extended-ASCII",
    charset: isIso ? "iso-8859-1" : "unknown-8bit",
    text: head,
  };
}

function isJson(text: string): boolean {
  try {
    return /^\s*[[{]/.test(text) && JSON.parse(text) !== undefined;
  } catch {
    return false;
  }
}

function isCsv(text: string): boolean {
  const rows = text
    .replace(/"[^"]*"/g, "")
    .split("\n", 11)
    .slice(0, -1);
  const [first = 0, ...others] = rows.map((row) => row.split(",").length);
  return first > 2 && others.length > 1 && others.every((count) => count === first);
}

/** Formats of which the real program gives no encoding or line ends. */
export function dataKind(all: Bytes): Kind | undefined {
  if (isJson(all)) return ["JSON text data", "application/json"];
  const lines = splitLines(all).slice(0, 2);
  if (lines.length === 2 && lines.every(isJson)) return ["New Line Delimited JSON text data", "application/x-ndjson"];
  if (isCsv(all)) return ["CSV text", "text/csv"];
  return /^(<\?xml[^>]*>\s*)?<svg/.test(all) ? ["SVG Scalable Vector Graphics image", "image/svg+xml"] : undefined;
}

/** `%` stands for the encoding. */
const LANGUAGES: [RegExp, ...Kind][] = [
  [/^#! ?\S*[/ ]?(env )?bash\b/, "Bourne-Again shell script, % executable", "text/x-shellscript"],
  [/^#! ?\/bin\/sh\b/, "POSIX shell script, % executable", "text/x-shellscript"],
  [/^#! ?\S*[/ ]?(env )?node\b/, "Node.js script executable, %", "application/javascript"],
  [/^#! ?\S*[/ ]?(env )?python/, "Python script, % executable", "text/x-script.python"],
  [/^<\?php/, "PHP script, %", "text/x-php"],
  [/^<\?xml version="1\.0"/, "XML 1.0 document, %", "text/xml"],
  [/^diff /, "diff output, %", "text/x-diff"],
  [/^--- .*\n\+\+\+ .*\n@@/, "unified diff output, %", "text/x-diff"],
  [/<!doctype html/i, "HTML document, %", "text/html"],
  [
    /^(import|export)\b.* from |^export (async|class|const|default|function|let|var) |^(const|let|var) .*=.*require\(|^require\(["']|module\.exports.*=|["']use strict["']|\((async )?function[ (]|typeof.*[!=]==/m,
    "JavaScript source, %",
    "application/javascript",
  ],
  [
    /^from [\w.]+ import |^ *def \w+\(.*\):$|^class \w+(\(.*\))?:$/m,
    "Python script, % executable",
    "text/x-script.python",
  ],
  [/<(html|head|title|script|style|table)[ >]|<a href=/i, "HTML document, %", "text/html"],
  [/^(using namespace std|namespace \w+ *\{|\s*(public|private|protected):)/m, "C++ source, %", "text/x-c++"],
  [/^#include/m, "C source, %", "text/x-c"],
  [/^import.*;$/m, "Java source, %", "text/x-java"],
];

export function textKind({ name, text }: Encoding): Kind {
  const start = text.slice(0, 8192);
  const [, language = "%", mime = "text/plain"] = LANGUAGES.find(([pattern]) => pattern.test(start)) ?? [];
  const longest = text.split(/[\r\n]/).reduce((most, { length }) => Math.max(most, length), 0);
  const ends = Object.entries({ CRLF: /\r\n/, CR: /\r(?!\n)/, LF: /(?<!\r)\n/, NEL: /\x85/ }).flatMap(
    ([end, pattern]) => (pattern.test(text) ? end : []),
  );
  const notes = [
    longest > LONG_LINE && `very long lines (${longest})`,
    ends.join() !== "LF" && `${ends.join(", ") || "no"} line terminators`,
    text.includes("\x1b") && "escape sequences",
    text.includes("\b") && "overstriking",
  ];
  return [[language.replace("%", `${name} text`), ...notes.filter(Boolean)].join(", with "), mime];
}
