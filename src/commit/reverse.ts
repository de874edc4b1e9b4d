import type { Transition } from "../ledger/commits.ts";
import type { Part, PendingFile, SeenFile } from "../protocol/changes.ts";
import { pace } from "../util/pace.ts";
import type { Edit } from "./inspect.ts";

/** The edits that take a commit back. A file that lived on is changed back, and any other entry is made again. */
export async function reversed(transitions: readonly Transition[]): Promise<Edit[]> {
  const successors = new Map(transitions.map((transition) => [transition.from, transition]));
  const edits: Edit[] = [];
  for (const transition of transitions) {
    const { path, before, after, mtimeMs } = transition;
    const edit: Edit = { path, before: after, after: before, original: transition };
    const successor = successors.get(path);
    if (before?.type === "file") {
      edit.after = successor ? changedBack(before, mtimeMs, successor) : { ...stored(before), mtimeMs, replaces: true };
      edit.renamedFrom = successor?.path;
    }
    edits.push(edit);
    await pace();
  }
  return edits;
}

function changedBack(old: SeenFile, mtimeMs: number | undefined, successor: Transition): PendingFile {
  const { path, kept, retimed } = successor;
  const { digest } = successor.after as SeenFile;
  if (digest === old.digest) return { ...old, from: path, mtimeMs: retimed && mtimeMs };
  if (kept === old.size) return { ...old, mtimeMs, parts: kept > 0 ? [{ path, digest, size: kept }] : [] };
  return { ...stored(old), mtimeMs };
}

function stored(file: SeenFile): SeenFile & { parts: Part[] } {
  return { ...file, parts: file.size > 0 ? [{ digest: file.digest, size: file.size }] : [] };
}
