import fs from "node:fs";
import { decodeText } from "../../../protocol/text.ts";
import { type FileToolInputs, linesThatFit, SHOWN } from "../../../protocol/tool-calls.ts";

/** A file's text, or nothing if it is binary. `text` is its bytes read as UTF-8. */
export function readText(path: string, text = fs.readFileSync(path, "utf8")): string | undefined {
  // The byte order mark of UTF-16, read as UTF-8.
  if (text.startsWith("\ufffd\ufffd") && text.includes("\0")) return withoutBinary(decodeText(fs.readFileSync(path)));
  return withoutBinary(text.startsWith("\ufeff") ? text.slice(1) : text);
}

function withoutBinary(text: string): string | undefined {
  return text.includes("\0") ? undefined : text;
}

export function linesOf(text: string): string[] {
  const lines = text.split(text.includes("\r") ? /\r?\n/ : "\n");
  if (lines.at(-1) === "") lines.pop();
  return lines;
}

/** The lines that fit, with a notice if there were more, here or beyond the call's own limit. */
export function listing(lines: string[], beyondLimit: string | undefined): string {
  const fit = linesThatFit(lines);
  const notice = fit < lines.length ? `Cut after ${fit} lines, which is all that fits. Ask for less.` : beyondLimit;
  return lines.slice(0, fit).join("\n") + (notice ? `\n\n[${notice}]` : "");
}

export function read({ path, offset = 1, limit = SHOWN.lines }: FileToolInputs["read"]): string {
  const text = readText(path);
  if (text === undefined) return `[${path} is a binary file of ${fs.statSync(path).size} bytes.]`;
  if (text === "") return "(empty file)";
  const lines = linesOf(text);
  const start = Math.max(offset, 1) - 1;
  if (start >= lines.length) throw new Error(`Offset ${offset} is beyond the end of ${path} (${lines.length} lines).`);

  const end = start + linesThatFit(lines.slice(start, start + limit));
  if (end === start) {
    const next = start + 1 < lines.length ? ` Use offset=${start + 2} to continue.` : "";
    return `[Line ${start + 1} alone exceeds ${SHOWN.bytes} bytes. Search it with grep.${next}]`;
  }
  const shown = lines.slice(start, end).join("\n");
  if (end === lines.length) return text.endsWith("\n") ? `${shown}\n` : shown;
  return `${shown}\n\n[Showing lines ${start + 1}-${end} of ${lines.length}. Use offset=${end + 1} to continue.]`;
}

export function ls({ path = ".", limit = SHOWN.entries }: FileToolInputs["ls"]): string {
  const entries = fs
    .readdirSync(path || ".", { withFileTypes: true })
    .map((entry) => ({ key: entry.name.toLowerCase(), line: entry.isDirectory() ? `${entry.name}/` : entry.name }))
    .sort((a, b) => (a.key < b.key ? -1 : a.key > b.key ? 1 : 0));
  if (entries.length === 0) return "(empty directory)";
  const more =
    entries.length > limit ? `Showing ${limit} of ${entries.length} entries. Raise limit for more.` : undefined;
  const lines = entries.slice(0, limit).map(({ line }) => line);
  return listing(lines, more);
}

/** The change is tried first, so that a refused one leaves no folder, and a rule for the file alone is enough. */
export function withFolders(path: string, change: () => void): true {
  try {
    change();
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "ENOENT" || !/\/[^/]+$/.test(path)) throw error;
    fs.mkdirSync(path.slice(0, path.lastIndexOf("/") + 1), { recursive: true });
    change();
  }
  return true;
}

export function write({ path, content }: FileToolInputs["write"]): string {
  withFolders(path, () => fs.writeFileSync(path, content));
  return `Wrote ${path}.`;
}
