import fs from "node:fs";
import { MB } from "../../../protocol/limits.ts";
import type { FileToolInputs } from "../../../protocol/tool-calls.ts";
import { withFolders } from "./files.ts";
import { lineEndAt, merged } from "./merge.ts";
import { allows, checkNewPath } from "./paths.ts";
import { checkWellFormed, notUtf8, readTextFile, readTextStart, saveLike, type TextFile } from "./text-file.ts";

/** No model can have read a larger file, so only its start is read, to learn its encoding and line ends. */
const MAX_REWRITTEN_MB = 32;
const START_BYTES = 65_536;

/** The text that a write would replace, if the actor may read it. */
function textAt(path: string): TextFile | undefined {
  if (!allows("fs.read", path) || !fs.existsSync(path)) return undefined;
  const stats = fs.statSync(path);
  if (!stats.isFile()) return undefined;
  return stats.size <= MAX_REWRITTEN_MB * MB ? readTextFile(path) : readTextStart(path, START_BYTES);
}

/** `read` shows neither encoding, mark nor line ends, so they stay as they were. Gives the names of those that did. */
function rewrite(path: string, file: TextFile, content: string): string[] {
  const { text, encoding, hasBom, endsInCr } = file;
  const shown = text.replaceAll("\r\n", "\n");
  const given = hasBom ? content.replace(/^\ufeff/, "") : content;
  const hasOwnLineEnds = given.includes("\r\n") && !shown.includes("\r\n");
  if (hasOwnLineEnds) saveLike(path, { ...file, endsInCr: false }, given);
  else saveLike(path, file, merged(text, shown, given, lineEndAt(text, 0)));
  return [
    encoding.startsWith("UTF-16") ? [`${encoding} encoding`] : [],
    hasBom ? ["byte order mark"] : [],
    !hasOwnLineEnds && (endsInCr || shown !== text) ? [`${endsInCr ? "CR" : "CRLF"} line ends`] : [],
  ].flat();
}

export function write({ path, content }: FileToolInputs["write"]): string {
  checkWellFormed(content, "content");
  const file = textAt(path);
  if (!file) {
    const isUnread = !allows("fs.read", path) && allows("fs.list", path) && fs.existsSync(path);
    const note = isUnread
      ? "You may not read what it held, so it is now UTF-8 with the line ends that you gave, whatever it was."
      : checkNewPath(path);
    withFolders(path, () => fs.writeFileSync(path, content));
    return `Wrote ${path}.${note ? ` ${note}` : ""}`;
  }
  if (file.encoding === "unknown" && /[^\0-\x7f]|\\x[89A-F][\dA-F]/.test(content)) {
    throw new Error(
      `${notUtf8(path)} Writing this would damage it, so nothing was changed. To replace it, delete it first.`,
    );
  }
  const kept = rewrite(path, file, content);
  if (file.encoding === "unknown") return `Wrote ${path}. It was not UTF-8, and is now plain ASCII.`;
  return `Wrote ${path}.${kept.length > 0 ? ` It keeps its ${kept.join(" and ")}.` : ""}`;
}
