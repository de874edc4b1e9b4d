import { type Change, type Entry, folderFrom, SCRATCH_ROOT } from "../../protocol/changes.ts";
import { DIRECTORY, FILE, SYMLINK } from "../../protocol/file-calls.ts";
import { EMPTY, unshare } from "./contents.ts";
import { type Inode, inWorkspace } from "./inode.ts";
import { describeContent } from "./parts.ts";
import type { View } from "./view.ts";

/** What a run did in `/tmp`, for a workbench that keeps it. */
export function scratchChanges({ journal, keepsScratch }: View): { changes: Change[]; bodies: Uint8Array[] } {
  const changes: Change[] = [];
  const bodies = new Map<string, Uint8Array>();
  for (const [path, inode] of keepsScratch ? journal.under(SCRATCH_ROOT) : []) {
    const after = inode ? entryOf(inode, bodies) : null;
    const renamedFrom = inode?.type === FILE ? inode.formerPath : undefined;
    changes.push({ path, before: null, after, ...(renamedFrom && { renamedFrom }) });
  }
  return { changes, bodies: [...bodies.values()] };
}

function entryOf(inode: Inode, bodies: Map<string, Uint8Array>): Entry {
  const { type, mode = 0, content = EMPTY, mtimeMs } = inode;
  if (type === DIRECTORY) return folderFrom(inode.formerPath, mode, inode.path, null);
  if (type === SYMLINK) return { type: "symlink", target: inode.target };
  return { type: "file", mode, ...describeContent(content, inode.known, bodies), ...(inode.timeIsSet && { mtimeMs }) };
}

/** The workspace and `/tmp` outlast each other's files, so a file that crosses between them takes its bytes along. */
export function carry(view: View, file: Inode, from: string, to: string): void {
  if (view.keepsScratch && inWorkspace(from) !== inWorkspace(to)) unshare(view, file);
}
