import fs from "node:fs";
import { type FileToolInputs, linesThatFit, SHOWN } from "../../../protocol/tool-calls.ts";
import { linesOf, notUtf8, readTextFile, shownLine } from "./text-file.ts";

/** A file's exact text, less its byte order mark. Nothing, if it is binary or its encoding is unknown. */
export function readText(path: string): string | undefined {
  const file = readTextFile(path);
  if (!file || file.encoding === "unknown") return undefined;
  return file.endsInCr ? file.text.replaceAll("\n", "\r") : file.text;
}

/** The lines that fit, and then each notice. */
export function listing(lines: string[], ...notices: (string | undefined)[]): string {
  const fit = linesThatFit(lines);
  const cut = fit < lines.length ? `Cut after ${fit} lines, which is all that fits. Ask for less.` : undefined;
  return [lines.slice(0, fit).join("\n"), ...[cut, ...notices].flatMap((one) => (one ? `[${one}]` : []))].join("\n\n");
}

export function read({ path, offset = 1, limit = SHOWN.lines }: FileToolInputs["read"]): string {
  const file = readTextFile(path);
  if (!file) return `[${path} is a binary file of ${fs.statSync(path).size} bytes, not UTF-8 text.]`;
  if (file.text === "") return "(empty file)";
  const lines = linesOf(file.text);
  const start = Math.max(offset, 1) - 1;
  if (start >= lines.length) throw new Error(`Offset ${offset} is beyond the end of ${path} (${lines.length} lines).`);

  const asked = lines.slice(start, start + Math.min(limit, SHOWN.lines)).map((line) => shownLine(file, line));
  const end = start + linesThatFit(asked);
  if (end === start) {
    const next = start + 1 < lines.length ? ` Use offset=${start + 2} to continue.` : "";
    return `[Line ${start + 1} alone exceeds ${SHOWN.bytes} bytes. Search it with grep.${next}]`;
  }
  const warning =
    file.encoding === "unknown" ? `[${notUtf8(path)} A byte that is not UTF-8 is shown as \\xNN.]\n\n` : "";
  const shown = warning + asked.slice(0, end - start).join("\n");
  if (end === lines.length) return file.text.endsWith("\n") ? `${shown}\n` : shown;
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
