import type { CommitJournal, Transition } from "../ledger/commits.ts";
import { pace } from "../util/pace.ts";
import { isWithin, parentOf } from "../util/paths.ts";
import { isClosed } from "./modes.ts";

/** A transition, with the workspace paths of its temporary files. */
export interface Slot {
  transition: Transition;
  /** The nearest folder that the commit leaves as it is, and within reach. */
  home: string;
  /** What will be put at the path. */
  incoming: string;
  /** A second name for what will be removed from it. */
  outgoing: string;
}

/**
 * Temporary files lie in their home. That keeps them on their target's filesystem, where a rename is atomic, wherever
 * the state folder may be. Those that belong to another folder, which may be better guarded, lie in a private folder
 * there. The slots are by path, in tree order.
 */
export async function slotsOf({ token, transitions, hasPrivateFolders }: CommitJournal): Promise<Map<string, Slot>> {
  const slots = new Map<string, Slot>();
  let closed: string | undefined;
  for (const [index, transition] of transitions.entries()) {
    const { path, before, after, from = path } = transition;
    if (closed !== undefined && !isWithin(path, closed)) closed = undefined;
    const parent = closed ?? parentOf(path);
    const home = slots.get(parent)?.home ?? parent;
    if (isClosed(before) || isClosed(after)) closed ??= path;
    const isPrivate = hasPrivateFolders && (home !== parentOf(path) || home !== parentOf(from));
    const name = `${home}/.safeworld-${token}${isPrivate ? "/" : "-"}${index}`;
    slots.set(path, { transition, home, incoming: `${name}.new`, outgoing: `${name}.old` });
    await pace();
  }
  return slots;
}

/** The folder that a slot's temporary files need, unless they lie in its home. */
export function privateFolderOf({ home, incoming }: Slot): string | undefined {
  const folder = parentOf(incoming);
  return folder === home ? undefined : folder;
}

/** A file that is changed where it is. It needs no temporary file. */
export function staysInPlace({ path, from, rewrite }: Transition): boolean {
  return rewrite !== undefined && from === path;
}

/** The folders whose names or modes change. A rename changes the folder that it leaves too. */
export function* foldersOf(slots: Iterable<Slot>): Generator<string> {
  for (const { transition, incoming } of slots) {
    if (!staysInPlace(transition)) yield* [parentOf(transition.path), parentOf(incoming)];
    if (transition.before?.type === "directory" || transition.after?.type === "directory") yield transition.path;
  }
}
