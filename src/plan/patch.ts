import { createHash } from "node:crypto";
import { deflateSync } from "node:zlib";
import type { Seen } from "../protocol/changes.ts";
import { printableLine } from "../protocol/printable.ts";
import { formatHunks, hunksBetween, textOf } from "./diff.ts";
import type { FileOperation } from "./operations.ts";

const BASE_85 = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~";
const BYTES_PER_LINE = 52;
const NOTHING = new Uint8Array();

/** The bytes of a file, or the target of a link, at one end of an operation. */
export type Reader = (operation: FileOperation, end: "before" | "after") => Uint8Array;

/** Operations in git's patch format, which has no words for folders, times, or any mode but the executable bit. */
export function gitPatch(operations: readonly FileOperation[], read: Reader, deadline: number): string {
  const files = operations.filter(({ before, after }) => (after ?? before)?.type !== "directory");
  // Git frees a name for a later entry only if the entry that vacates it comes first.
  const removals = files.filter(({ kind }) => kind === "delete");
  const moves = files.filter(({ kind }) => kind === "move");
  const replaced = moves.filter(({ before }) => before).map((move) => ({ ...move, after: null }));
  const others = files.filter(({ kind }) => kind !== "delete" && kind !== "move");
  const edit = (operation: FileOperation): string => editEntry(operation, read, deadline);
  return [...[...removals, ...replaced].map(edit), ...moves.map(renameEntry), ...others.map(edit)].join("");
}

function renameEntry({ source, path, after }: FileOperation): string {
  const from = source?.path ?? path;
  const rename = `similarity index 100%\nrename from ${quoted(from)}\nrename to ${quoted(path)}\n`;
  return heading(from, path) + modeLines(source?.before ?? null, after) + rename;
}

function editEntry(operation: FileOperation, read: Reader, deadline: number): string {
  const { kind, path, before, after } = operation;
  const modes = modeLines(before, after);
  if (kind === "chmod") return modes && heading(path, path) + modes;

  const old = before ? read(operation, "before") : NOTHING;
  const now = after ? read(operation, "after") : NOTHING;
  const index = `index ${blobId(before && old)}..${blobId(after && now)}${modes ? "" : ` ${gitMode(after)}`}\n`;
  const head = heading(path, path) + modes + index;
  const [oldText, newText] = [textOf(old), textOf(now)];
  if (oldText === undefined || newText === undefined) return `${head}GIT binary patch\n${literal(now)}${literal(old)}`;
  if (oldText === newText) return head;
  const label = (side: string, entry: Seen | null): string =>
    entry ? quoted(`${side}/${path}`) + (path.includes(" ") ? "\t" : "") : "/dev/null";
  const hunks = formatHunks(hunksBetween(oldText, newText, deadline));
  return `${head}--- ${label("a", before)}\n+++ ${label("b", after)}\n${hunks}`;
}

function heading(from: string, to: string): string {
  return `diff --git ${quoted(`a/${from}`)} ${quoted(`b/${to}`)}\n`;
}

function gitMode(entry: Seen | null): string {
  if (entry?.type !== "file") return "120000";
  return entry.mode & 0o100 ? "100755" : "100644";
}

function modeLines(before: Seen | null, after: Seen | null): string {
  if (!before) return `new file mode ${gitMode(after)}\n`;
  if (!after) return `deleted file mode ${gitMode(before)}\n`;
  return gitMode(before) === gitMode(after) ? "" : `old mode ${gitMode(before)}\nnew mode ${gitMode(after)}\n`;
}

function quoted(name: string): string {
  if (printableLine(name) === name && !/["\\]/.test(name)) return name;
  const spell = (byte: number): string =>
    byte < 32 || byte > 126 || byte === 34 || byte === 92
      ? `\\${byte.toString(8).padStart(3, "0")}`
      : String.fromCharCode(byte);
  return `"${Array.from(Buffer.from(name), spell).join("")}"`;
}

function blobId(bytes: Uint8Array | null): string {
  return bytes ? createHash("sha1").update(`blob ${bytes.length}\0`).update(bytes).digest("hex") : "0".repeat(40);
}

/** Deflated bytes in git's base 85. Each line starts with a letter that gives its length. */
function literal(bytes: Uint8Array): string {
  const deflated = deflateSync(bytes);
  const padded = Buffer.concat([deflated, Buffer.alloc(3)]);
  const lines = [`literal ${bytes.length}`];
  for (let start = 0; start < deflated.length; start += BYTES_PER_LINE) {
    const length = Math.min(BYTES_PER_LINE, deflated.length - start);
    const codes = [BASE_85.charCodeAt(9 + length)];
    for (let at = start; at < start + length; at += 4) {
      const word = padded.readUInt32BE(at);
      for (let place = 85 ** 4; place >= 1; place /= 85) codes.push(BASE_85.charCodeAt(Math.floor(word / place) % 85));
    }
    lines.push(String.fromCharCode(...codes));
  }
  return `${lines.join("\n")}\n\n`;
}
