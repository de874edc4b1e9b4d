import type { Change } from "../protocol/changes.ts";
import { digestIn, type FileOperation, type Operation } from "./operations.ts";

export const OWNER_READ = 0o400;

/** The operations that leave a file's bytes on the disk for an undo to read, by the path that the file had. */
export function carriersIn(operations: readonly Operation[]): Map<string, FileOperation> {
  const carriers = new Map<string, FileOperation>();
  for (const operation of operations) {
    if (operation.kind === "effect" || operation.after?.type !== "file") continue;
    const from = operation.kind === "chmod" ? operation.path : operation.source?.path;
    const isIntact = digestIn((operation.source ?? operation).before) === operation.after.digest;
    if (from !== undefined && isIntact && operation.after.mode & OWNER_READ) carriers.set(from, operation);
  }
  return carriers;
}

/** The files whose bytes an undo can get only from the ledger. */
export function displacedBy(changes: readonly Change[], operations: readonly Operation[]): string[] {
  const carriers = carriersIn(operations);
  return changes.filter(({ path, before }) => before?.type === "file" && !carriers.has(path)).map(({ path }) => path);
}
