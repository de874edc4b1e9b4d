import { digestIn, type Seen } from "../../protocol/changes.ts";
import { pace } from "../../util/pace.ts";
import { printableLine } from "../../util/printable.ts";
import type { FileOperation } from "../../workbench/operations.ts";
import type { Difference } from "./difference.ts";

const NO_BLOB = "0".repeat(40);

/** Compares the bytes of a file, or the target of a link, at the two ends of an operation. */
export type Comparer = (operation: FileOperation) => Promise<Difference>;

/** Operations in git's patch format, which has no words for folders, times, or any mode but the executable bit. */
export async function gitPatch(operations: readonly FileOperation[], compare: Comparer): Promise<string> {
  const files = operations.filter(({ before, after }) => (after ?? before)?.type !== "directory");
  // Git frees a name for a later entry only if the entry that vacates it comes first.
  const removals = files.filter(({ kind }) => kind === "delete");
  const moves = files.filter(({ kind }) => kind === "move");
  const replaced = moves
    .filter(({ before }) => before)
    .map((move): FileOperation => ({ ...move, kind: "delete", source: undefined, after: null }));
  const others = files.filter(({ kind }) => kind !== "delete" && kind !== "move");
  let patch = "";
  for (const operation of removals.concat(replaced, moves, others)) {
    await pace();
    patch += await entryOf(operation, compare);
  }
  return patch;
}

async function entryOf(operation: FileOperation, compare: Comparer): Promise<string> {
  const { kind, path, source, after } = operation;
  const { path: from, before } = source ?? operation;
  const modes = modeLines(before, after);
  if (kind === "chmod") return modes && heading(path, path) + modes;
  const rename = source ? `rename from ${quoted(from)}\nrename to ${quoted(path)}\n` : "";
  const start = heading(from, path) + modes;
  if (source && digestIn(before) === digestIn(after)) return `${start}similarity index 100%\n${rename}`;

  const { ids, isBinary, body } = await compare(operation);
  const range = `${before ? ids[0] : NO_BLOB}..${after ? ids[1] : NO_BLOB}`;
  const head = `${start}${rename}index ${range}${modes ? "" : ` ${gitMode(after)}`}\n`;
  if (isBinary) return `${head}GIT binary patch\n${body}`;
  const label = (name: string, entry: Seen | null): string =>
    entry ? quoted(name) + (name.includes(" ") ? "\t" : "") : "/dev/null";
  return body === "" ? head : `${head}--- ${label(`a/${from}`, before)}\n+++ ${label(`b/${path}`, after)}\n${body}`;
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
