import { type Entry, MAX_BASE_BYTES, type PendingFile, type Seen } from "../../protocol/changes.ts";
import { digestOf } from "../../util/digest.ts";
import { isReadable } from "../../util/text.ts";
import type { ReadBytes } from "../texts.ts";
import { type MergedText, mergeText } from "./text.ts";

/** New bytes by their digest. They are stored with the plan that needs them. */
export type NewBodies = Map<string, Uint8Array>;

/** One version of a file, and where the disk would have it. */
export type Version = [file: Entry | Seen | null, path: string];

/** `file` with other bytes, which join `bodies`. */
export function withBytes(file: PendingFile, bytes: Uint8Array, bodies: NewBodies): PendingFile {
  const { type, mode, mtimeMs } = file;
  const body = { digest: digestOf(bytes), size: bytes.length };
  bodies.set(body.digest, bytes);
  const replaces = "replaces" in file ? file.replaces : undefined;
  return { type, mode, mtimeMs, replaces, ...body, parts: body.size > 0 ? [body] : [] };
}

/** Merges the text of three versions of a file, or says why that cannot be tried. */
export function mergeVersions(
  read: ReadBytes,
  ...versions: [base: Version, ours: Version, theirs: Version]
): MergedText | string {
  const texts: Uint8Array[] = [];
  for (const [file, path] of versions) {
    if (file?.type !== "file") return "it is not a file in each version";
    if (file.size > MAX_BASE_BYTES) return "it is too large to merge";
    const bytes = read(file, path);
    if (!bytes || !isReadable(bytes)) return "it is binary, or its old text is no longer kept";
    texts.push(bytes);
  }
  const [base, ours, theirs] = texts as [Uint8Array, Uint8Array, Uint8Array];
  const merged = mergeText(base, ours, theirs);
  if (!merged) return "the changes are too many to merge";
  const endsDiffer = hasCrlf(base) !== hasCrlf(ours) || hasCrlf(base) !== hasCrlf(theirs);
  return merged.conflicts.length > 0 && endsDiffer ? "one of them changed its line ends (CRLF)" : merged;
}

function hasCrlf(bytes: Uint8Array): boolean {
  return bytes[bytes.indexOf(0x0a) - 1] === 0x0d;
}
