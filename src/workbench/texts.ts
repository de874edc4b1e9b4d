import type { PendingFile, SeenFile } from "../protocol/changes.ts";
import { MB } from "../protocol/limits.ts";
import { asBuffer } from "../util/bytes.ts";
import type { FileOperation } from "./operations.ts";

/** A file's bytes, if the ledger or the disk still has them. `path` is where the disk has a file that is not pending. */
export type ReadBytes = (file: SeenFile | PendingFile, path: string) => Uint8Array | undefined;

/** A guest chooses what is compared, so the host's work for one rejection is bounded. */
const MAX_COMPARED_BYTES = 16 * MB;
/** Opening a file costs as much as comparing this many bytes. */
export const BYTES_PER_OPEN = 1024;

/** What an operation does to the text of a file. */
export interface TextChange {
  /** The new bytes are the old ones with some left out. */
  onlyRemoves: boolean;
  /** Lines that are at one end only, without the space around them. One of mere punctuation says nothing. */
  lost: string[];
  gained: string[];
}

/** Compares each file once. One that it cannot compare is taken to only remove text if it gets smaller. */
export function textChanges(read: ReadBytes): (operation: FileOperation) => TextChange {
  const known = new Map<FileOperation, TextChange>();
  let bytesLeft = MAX_COMPARED_BYTES;
  const bytesAt = (entry: FileOperation["before" | "after"], path: string): Uint8Array | undefined => {
    if (entry?.type !== "file" || entry.size === 0) return new Uint8Array();
    if (entry.size > bytesLeft) return undefined;
    bytesLeft -= Math.max(entry.size, BYTES_PER_OPEN);
    return read(entry, path);
  };
  const compare = (operation: FileOperation): TextChange => {
    const { path, before } = operation.source ?? operation;
    const old = bytesAt(before, path);
    const now = old && bytesAt(operation.after, operation.path);
    if (!old || !now) return { onlyRemoves: growthOf(operation) < 0, lost: [], gained: [] };
    const [oldLines, newLines] = [distinctLines(old), distinctLines(now)];
    const [lost, gained] = [[...oldLines.difference(newLines)], [...newLines.difference(oldLines)]];
    return { onlyRemoves: isShortened(old, now), lost, gained };
  };
  return (operation) => {
    if (!known.has(operation)) known.set(operation, compare(operation));
    return known.get(operation) as TextChange;
  };
}

/** In bytes. A moved file is compared with what it was. */
export function growthOf(operation: FileOperation): number {
  const sizeOf = (entry: FileOperation["before"]): number => (entry?.type === "file" ? entry.size : 0);
  return sizeOf(operation.after) - sizeOf((operation.source ?? operation).before);
}

function distinctLines(bytes: Uint8Array): Set<string> {
  const lines = asBuffer(bytes).toString("latin1").split("\n");
  return new Set(lines.filter((line) => /[\w\x80-\xff]/.test(line)).map((line) => line.trim()));
}

function isShortened(before: Uint8Array, after: Uint8Array): boolean {
  let matched = 0;
  for (let at = 0; at < before.length && matched < after.length; at++) if (before[at] === after[matched]) matched++;
  return matched === after.length;
}
