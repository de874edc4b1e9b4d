import type { Contents, ProposedChange } from "../ledger/draft.ts";
import {
  digestIn,
  type Entry,
  folderOriginOf,
  type OPERATION_KINDS,
  replacesFolder,
  type Seen,
} from "../protocol/changes.ts";
import { inTreeOrder, nameOf } from "../util/paths.ts";
import { type EffectOperation, effectOperations, shownInput, stepsUsedBy } from "./effects.ts";

export type OperationKind = (typeof OPERATION_KINDS)[number];

export interface FileOperation {
  kind: Exclude<OperationKind, "effect">;
  path: string;
  /** The change to `path`. Two operations share one when it changes type, or is moved away and made anew. */
  change: ProposedChange;
  /** For a move: the change to the path that the file leaves. */
  source?: ProposedChange;
  /** What this operation removes from `path`, or alters there. */
  before: Seen | null;
  /** What it leaves there. */
  after: Entry | null;
}

export type Operation = FileOperation | EffectOperation;

/** An operation as JSON data, without any file's bytes. */
export interface OperationSummary {
  kind: OperationKind;
  /** For a move, where the file goes. An effect has none. */
  path?: string;
  /** For a move, where the file comes from. */
  from?: string;
  /** For a mkdir, the folder that is moved here. The new one gets its owner, group, ACL and extended attributes. */
  origin?: string;
  /** A move, a link or a mkdir that destroys what `path` held. */
  replaces?: true;
  /** A move that also changes the file's bytes. */
  edited?: true;
  size?: number;
  mode?: number;
  /** Only if the mode changes. */
  previousMode?: number;
  /** Where a link leads. */
  target?: string;
  /** An effect's host function, with its action, resource and argument. */
  name?: string;
  action?: string;
  resource?: string;
  input?: unknown;
  /** The steps whose results the commit puts into `input`, where it says `<id from step 1>`. */
  uses?: number[];
}

/** The net operations in the order in which they are numbered: files by path, then effects as they were proposed. */
export function operationsOf({ changes, effects }: Pick<Contents, "changes" | "effects">): Operation[] {
  const ordered = inTreeOrder(changes);
  const sources = findMoves(ordered);
  const movedAway = new Set(sources.values());
  const files = ordered.flatMap((change) => operationsAt(change, sources.get(change), movedAway.has(change)));
  return [...files, ...effectOperations(effects, files.length)];
}

function operationsAt(change: ProposedChange, source: ProposedChange | undefined, movedAway: boolean): FileOperation[] {
  const { path, after } = change;
  const old = movedAway ? null : change.before;
  const before = old?.type === after?.type ? old : null;
  const operations: FileOperation[] = [];
  if (old && !before) {
    operations.push({ kind: old.type === "directory" ? "rmdir" : "delete", path, change, before: old, after: null });
  }
  const kind = source ? "move" : replacesFolder(change) ? "mkdir" : undefined;
  if (after) operations.push({ kind: kind ?? kindOf(before, after), path, change, source, before, after });
  return operations;
}

function kindOf(before: Seen | null, after: Entry): FileOperation["kind"] {
  if (after.type === "symlink") return "symlink";
  if (after.type === "directory") return before ? "chmod" : "mkdir";
  if (before?.type !== "file") return "create";
  return before.digest === after.digest ? "chmod" : "overwrite";
}

/** Each move's source, by its destination: renames, edited or not, and then deleted files whose bytes reappear. */
function findMoves(changes: ProposedChange[]): Map<ProposedChange, ProposedChange> {
  const sources = new Map<ProposedChange, ProposedChange>();
  const arrivals = changes.filter(mayHaveMovedHere);
  if (arrivals.length === 0) return sources;
  const unclaimed = new Map(changes.filter(losesItsBytes).map((change) => [change.path, change]));
  const claim = (change: ProposedChange, source: ProposedChange | undefined): void => {
    if (source && unclaimed.delete(source.path)) sources.set(change, source);
  };
  if (unclaimed.size === 0) return sources;

  for (const change of arrivals) {
    if (change.after?.type !== "file" || !("from" in change.after)) continue;
    const source = unclaimed.get(change.after.from);
    if (source && digestIn(source.before) === change.after.digest) claim(change, source);
  }
  for (const change of arrivals) {
    const { path, before, after } = change;
    const formerPath = formerPathOf(change) ?? path;
    const isRenamed = formerPath !== path && after?.type === "file" && after.digest !== digestIn(before);
    if (isRenamed && !sources.has(change)) claim(change, unclaimed.get(formerPath));
  }
  for (const byName of [true, false]) {
    // Any two empty files are equal, so only a shared name makes them a move.
    const keyOf = (path: string, file: Seen | null): string | undefined =>
      file?.type === "file" && (byName || file.size > 0) ? file.digest + (byName ? nameOf(path) : "") : undefined;
    const deleted = [...unclaimed.values()].filter(({ after }) => after?.type !== "file").reverse();
    const candidates = Map.groupBy(deleted, ({ path, before }) => keyOf(path, before));
    candidates.delete(undefined);
    for (const change of arrivals) {
      if (change.before?.type === "file" || sources.has(change)) continue;
      claim(change, candidates.get(keyOf(change.path, change.after))?.pop());
    }
  }
  return sources;
}

/** Where a file with new bytes was before, if it has moved. */
export function formerPathOf({ renamedFrom, resembles }: ProposedChange): string | undefined {
  return renamedFrom ?? resembles;
}

export function isEditedMove({ source, after }: FileOperation): boolean {
  return source !== undefined && digestIn(source.before) !== digestIn(after);
}

function mayHaveMovedHere(change: ProposedChange): boolean {
  const { before, after } = change;
  return after?.type === "file" && (before?.type !== "file" || "from" in after || formerPathOf(change) !== undefined);
}

function losesItsBytes({ before, after }: ProposedChange): boolean {
  return before?.type === "file" && before.digest !== digestIn(after);
}

/** The paths that an operation touches: both ends of a move, and none for an effect. */
export function pathsOf(operation: Operation): string[] {
  if (operation.kind === "effect") return [];
  return operation.source ? [operation.source.path, operation.path] : [operation.path];
}

/** The folder whose owner and attributes a mkdir passes to the new one. */
export function movedFolderOf(operation: Operation): string | undefined {
  return operation.kind === "mkdir" ? folderOriginOf(operation.after) : undefined;
}

export function summarize(operation: Operation): OperationSummary {
  if (operation.kind === "effect") {
    const { name, action, resource } = operation.effect;
    const uses = stepsUsedBy(operation);
    return { kind: "effect", name, action, resource, input: shownInput(operation), ...(uses.length > 0 && { uses }) };
  }
  const { kind, path, source, before, after } = operation;
  const summary: OperationSummary = { kind, path };
  const subject = after ?? before;
  const previous = source?.before ?? before;
  const origin = movedFolderOf(operation);
  if (source) summary.from = source.path;
  if (origin !== undefined) summary.origin = origin;
  if (before && (kind === "move" || kind === "symlink" || kind === "mkdir")) summary.replaces = true;
  if (isEditedMove(operation)) summary.edited = true;
  if (subject?.type === "file") summary.size = subject.size;
  if (subject?.type === "symlink") summary.target = subject.target;
  else if (subject) summary.mode = subject.mode;
  if (previous && previous.type !== "symlink" && previous.mode !== summary.mode) summary.previousMode = previous.mode;
  return summary;
}
