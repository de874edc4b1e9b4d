import type { Input, ProposedChange } from "../ledger/draft.ts";
import { digestIn } from "../protocol/changes.ts";
import { isWithin } from "../util/paths.ts";
import { type FileOperation, isEditedMove, type Operation } from "./operations.ts";
import { withDependents } from "./reject.ts";
import { growthOf, type ReadBytes, type TextChange, textChanges } from "./texts.ts";

/** A file on the disk whose bytes an operation destroys, whole or by an edit. */
interface Loss {
  operation: FileOperation;
  /** The change to the path that the file has. */
  change: ProposedChange;
  /** The operation as it bears on this file: one that a move replaces is compared with what takes its place. */
  compared: FileOperation;
  isEdit: boolean;
  /** If a run read the file. */
  read: Input | undefined;
}

type Runs = NonNullable<ProposedChange["runs"]>;

/**
 * `chosen`, its dependents, and the steps that would destroy what those were meant to keep: the deletions inside a
 * chosen folder, and the removal of whatever may have gone into a file that will now not be written.
 */
export function withSafeguards(
  { operations, reads }: { operations: Operation[]; reads: readonly Input[] },
  chosen: Operation[],
  readBytes: ReadBytes,
): Set<Operation> {
  const files = operations.filter((operation) => operation.kind !== "effect");
  const readAt = new Map(reads.map((read) => [read[0], read]));
  const losses = files.flatMap((operation) => lossesOf(operation, readAt));
  const textOf = textChanges(readBytes);
  let rejected = withDependents(operations, [...chosen, ...deletionsInside(files, chosen)]);
  for (;;) {
    const unwritten = files.filter((operation) => rejected.has(operation) && writesBytes(operation));
    const pending = losses.filter(({ operation }) => !rejected.has(operation));
    const saved = atStake(pending, unwritten, textOf).map(({ operation }) => operation);
    if (saved.length === 0) return rejected;
    rejected = withDependents(operations, [...rejected, ...saved]);
  }
}

/** The losses whose bytes may be in one of the `unwritten` files. */
function atStake(losses: Loss[], unwritten: FileOperation[], textOf: (operation: FileOperation) => TextChange): Loss[] {
  const copies = new Set(unwritten.map(({ after }) => digestIn(after)));
  const writers = runsIn(unwritten);
  // A new file can hold anything, in any encoding. So can one that grows, as an archive does that exists already.
  const holders = runsIn(unwritten.filter((operation) => isNewFile(operation) || growthOf(operation) > 0));
  let gained: Set<string> | undefined;
  const isGained = (line: string): boolean => {
    gained ??= new Set(unwritten.flatMap((operation) => textOf(operation).gained));
    return gained.has(line);
  };
  const direct = losses.filter((loss) => {
    const { compared, change, isEdit } = loss;
    const fed = (runs: Runs): boolean => mayHaveFed(loss, runs);
    if (change.before?.type === "file" && change.before.size > 0 && copies.has(change.before.digest)) return true;
    if (holders.some(fed) && (!isEdit || textOf(compared).onlyRemoves)) return true;
    return writers.some(fed) && textOf(compared).lost.some(isGained);
  });
  if (direct.length > 0 || unwritten.length === 0) return direct;
  // Text can also travel through files that later runs remove. Between distant runs, one shared line may be chance.
  return losses.filter(({ compared, read }) => {
    const lost = read ? textOf(compared).lost : [];
    return lost.filter(isGained).length > lost.length / 2;
  });
}

/** A file that is moved out of the folder is not lost, so that step stays. */
function deletionsInside(files: FileOperation[], chosen: Operation[]): FileOperation[] {
  const isChosen = new Set(chosen);
  let folder: string | undefined;
  // A folder comes directly before all that it holds.
  return files.filter((operation) => {
    if (folder !== undefined && isWithin(operation.path, folder)) return !operation.after;
    folder = operation.kind === "rmdir" && isChosen.has(operation) ? operation.path : undefined;
    return false;
  });
}

function lossesOf(operation: FileOperation, readAt: Map<string, Input>): Loss[] {
  const { kind, change, source, before } = operation;
  const loss = (change: ProposedChange, isEdit: boolean): Loss => ({
    operation,
    change,
    compared: source && change !== source ? { ...operation, source: undefined } : operation,
    isEdit,
    read: readAt.get(change.path),
  });
  return [
    ...(before?.type === "file" && kind !== "chmod" ? [loss(change, kind === "overwrite")] : []),
    ...(source && isEditedMove(operation) ? [loss(source, true)] : []),
  ];
}

/** A run made it, though it may be shown as the move of a file that it is much like. */
function isNewFile({ kind, change }: FileOperation): boolean {
  return kind === "create" || change.resembles !== undefined;
}

/** Whether it writes bytes that the workspace would be without. A plain move leaves them where they are. */
function writesBytes(operation: FileOperation): boolean {
  return operation.kind === "create" || operation.kind === "overwrite" || isEditedMove(operation);
}

/** Whether what is lost can have gone into a file that the runs from `first` to `last` wrote. */
function mayHaveFed({ change, isEdit, read }: Loss, [first, last]: Runs): boolean {
  const [changedFrom, changedUntil] = runsOf(change);
  if (isEdit && changedFrom <= last && changedUntil >= first) return true;
  if (!read) return false;
  const [, , readIn = 0, isAlone] = read;
  // A model or a workflow reads in one run, and may remove the text in a second before it writes it in a third.
  const wasCarried = isAlone === true && readIn < changedFrom;
  return readIn <= last && (Math.max(readIn, changedUntil) >= first || wasCarried);
}

function runsOf({ runs = [0, 0] }: ProposedChange): Runs {
  return runs;
}

/** The runs that wrote some files, each span once. */
function runsIn(operations: FileOperation[]): Runs[] {
  return [...new Map(operations.map(({ change }) => [runsOf(change).join(), runsOf(change)])).values()];
}
