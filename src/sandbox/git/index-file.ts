import type { IndexEntry } from "../../protocol/git-calls.ts";
import { corrupt, type GitFolder, unsupported } from "./folder.ts";
import { Cursor } from "./pack.ts";
import { isPlainName } from "./trees.ts";

export interface Staged extends IndexEntry {
  /** What the file looked like when git last found it unchanged. */
  size: number;
  mtimeMs: number;
  ctimeMs: number;
  /** By `assume-unchanged`. */
  isAssumed: boolean;
  /** By `skip-worktree`, which a sparse checkout sets too. */
  isSkipped: boolean;
  /** By `git add -N`: it is tracked, and has no staged content. */
  isIntended: boolean;
}

const FIXED_BYTES = 62;
const CHECKSUM_BYTES = 20;
const FLAG = { assumeValid: 0x8000, extended: 0x4000, skipWorktree: 0x4000, intentToAdd: 0x2000 };

/** Versions 2, 3 and 4. */
export function readIndex(folder: GitFolder): Staged[] {
  const bytes = folder.read("index");
  if (!bytes) return [];
  if (bytes.length < 12 + CHECKSUM_BYTES || bytes.toString("latin1", 0, 4) !== "DIRC") corrupt("the index file");
  const version = bytes.readUInt32BE(4);
  if (version < 2 || version > 4) unsupported(`An index of version ${version}`);
  const timeAt = (at: number): number => bytes.readUInt32BE(at) * 1000 + bytes.readUInt32BE(at + 4) / 1e6;
  const entries: Staged[] = [];
  let [at, path, held] = [12, "", 0];
  for (let left = bytes.readUInt32BE(8); left > 0; left--) {
    if (at + FIXED_BYTES + CHECKSUM_BYTES > bytes.length) corrupt("the index file");
    const flags = bytes.readUInt16BE(at + 60);
    const more = flags & FLAG.extended ? bytes.readUInt16BE(at + FIXED_BYTES) : 0;
    const name = new Cursor(bytes, at + FIXED_BYTES + (flags & FLAG.extended ? 2 : 0));
    const kept = version === 4 ? path.slice(0, path.length - name.offset()) : "";
    const end = bytes.indexOf(0, name.at);
    if (end < 0) corrupt("the index file");
    path = kept + bytes.toString("latin1", name.at, end);
    held += path.length;
    folder.budget.admit(held);
    entries.push({
      path,
      mode: bytes.readUInt32BE(at + 24),
      id: bytes.toString("hex", at + 40, at + 60),
      stage: (flags >> 12) & 3,
      size: bytes.readUInt32BE(at + 36),
      ctimeMs: timeAt(at),
      mtimeMs: timeAt(at + 8),
      isAssumed: Boolean(flags & FLAG.assumeValid),
      isSkipped: Boolean(more & FLAG.skipWorktree),
      isIntended: Boolean(more & FLAG.intentToAdd),
    });
    at = version === 4 ? end + 1 : at + ((end - at + 8) & ~7);
  }
  for (; at + 8 <= bytes.length - CHECKSUM_BYTES; at += 8 + bytes.readUInt32BE(at + 4)) {
    // An extension that a reader may skip starts with a capital.
    if (!/^[A-Z]/.test(bytes.toString("latin1", at, at + 1))) unsupported("A split or sparse index");
  }
  if (!entries.every((entry) => entry.path.split("/").every(isPlainName))) corrupt("the index file");
  return entries;
}
