import { isWithin } from "../util/paths.ts";
import { printableLine } from "../util/printable.ts";
import { counted } from "../util/words.ts";
import { isEditedMove, type Operation, type OperationKind, type OperationSummary } from "../workbench/operations.ts";

/** `replaced` counts the moves and links that destroy what their path held, and `edited` the moves that change bytes. */
export type Tally = Partial<Record<OperationKind | "replaced" | "edited", number>>;

/** Fewer operations than this are clearer one by one. */
const FOLD_FROM = 12;

/** In the order of a summary: what destroys comes first. */
const PHRASES: Record<keyof Tally, [verb: string, noun: string]> = {
  delete: ["delete", "file"],
  rmdir: ["delete", "folder"],
  replaced: ["replace", "file"],
  effect: ["perform", "effect"],
  overwrite: ["overwrite", "file"],
  move: ["move", "file"],
  edited: ["edit", "moved file"],
  create: ["create", "file"],
  mkdir: ["create", "folder"],
  symlink: ["make", "link"],
  chmod: ["change the mode or time of", "path"],
};

export function tallyOf(operations: readonly Operation[]): Tally {
  const tally: Tally = {};
  for (const operation of operations) {
    const { kind } = operation;
    tally[kind] = (tally[kind] ?? 0) + 1;
    if ((kind === "move" || kind === "symlink") && operation.before) tally.replaced = (tally.replaced ?? 0) + 1;
    if (kind === "move" && isEditedMove(operation)) tally.edited = (tally.edited ?? 0) + 1;
  }
  return tally;
}

export function inWords(tally: Tally): string {
  return Object.entries(PHRASES)
    .flatMap(([kind, [verb, noun]]) => {
      const count = tally[kind as keyof Tally];
      return count ? `${verb} ${counted(count, noun)}` : [];
    })
    .join(", ");
}

/** One line, safe to print. */
export function describe(operation: OperationSummary): string {
  return printableLine(wording(operation));
}

function wording(operation: OperationSummary): string {
  const { kind, path, from, origin, target, size, mode = 0, previousMode, replaces, edited } = operation;
  const octal = (bits: number): string => bits.toString(8).padStart(3, "0");
  const isNewExecutable = kind === "create" && (mode & 0o111) !== 0;
  const details = [
    operation.uses && `with the result of ${operation.uses.map((n) => `step ${n}`).join(", ")}`,
    edited && "with changes",
    origin !== undefined && `with the owner and ACL of ${origin}/`,
    size !== undefined && (kind !== "move" || edited) && kind !== "chmod" && counted(size, "byte"),
    replaces && "replacing what is there",
    isNewExecutable && `mode ${octal(mode)}`,
    previousMode !== undefined && `mode ${octal(previousMode)} to ${octal(mode)}`,
    kind === "chmod" && previousMode === undefined && "modification time only",
  ].filter(Boolean);
  const tail = details.length > 0 ? ` (${details.join(", ")})` : "";
  if (kind === "effect") {
    const { name, action, resource } = operation;
    return `effect ${name === action ? name : `${name}: ${action}`} ${resource}`.trimEnd() + tail;
  }
  if (kind === "move") return `move ${from} -> ${path}${tail}`;
  if (kind === "mkdir" || kind === "rmdir") return `${kind} ${path}/${tail}`;
  return `${kind} ${path}${target === undefined ? "" : ` -> ${target}`}${tail}`;
}

/** A numbered line for each operation, or for each large folder that is moved or deleted whole. */
export function narrate(operations: readonly OperationSummary[]): string[] {
  const lines: string[] = [];
  for (let at = 0; at < operations.length; ) {
    const folder = operations[at] as OperationSummary;
    const inside = contentsOf(operations, at);
    const folded = inside.length >= FOLD_FROM ? asOneLine(folder, inside) : undefined;
    lines.push(
      folded ? `${at + 1}-${at + 1 + inside.length}. ${printableLine(folded)}` : `${at + 1}. ${describe(folder)}`,
    );
    at += 1 + (folded ? inside.length : 0);
  }
  return lines;
}

function contentsOf(operations: readonly OperationSummary[], at: number): OperationSummary[] {
  const { kind, path = "" } = operations[at] as OperationSummary;
  if (kind !== "mkdir" && kind !== "rmdir") return [];
  let end = at + 1;
  while (isWithin(operations[end]?.path ?? "", path)) end++;
  return operations.slice(at + 1, end);
}

function asOneLine(folder: OperationSummary, inside: OperationSummary[]): string | undefined {
  const { kind, path = "" } = folder;
  const files = inside.filter((operation) => operation.kind !== kind);
  if (kind === "rmdir") {
    if (!files.every((file) => file.kind === "delete")) return undefined;
    const folders = counted(inside.length - files.length, "folder");
    if (files.length === 0) return `rmdir ${path}/ and ${folders} in it, all empty by then`;
    return `delete ${path}/ with ${counted(files.length, "file")}${inside.length > files.length ? ` and ${folders}` : ""} in it`;
  }
  if (folder.replaces) return undefined;
  const movedFolders = [folder, ...inside].filter(({ origin }) => origin !== undefined);
  const origins = new Set([...files, ...movedFolders].map((entry) => originOf(entry, path)));
  const [origin] = origins;
  if (files.length === 0 || origins.size !== 1 || !origin) return undefined;
  const edits = files.filter(({ edited }) => edited).length;
  return `move ${origin}/ -> ${path}/ (${counted(files.length, "file")}${edits > 0 ? `, ${edits} with changes` : ""})`;
}

/** The folder that an entry left, if it keeps its place and its mode inside `folder`. */
function originOf(
  { path = "", origin, from = origin, previousMode }: OperationSummary,
  folder: string,
): string | undefined {
  const rest = path.slice(folder.length);
  return from?.endsWith(rest) && previousMode === undefined ? from.slice(0, from.length - rest.length) : undefined;
}
