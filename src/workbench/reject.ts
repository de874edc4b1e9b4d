import type { Contents, ProposedChange } from "../ledger/draft.ts";
import { digestIn } from "../protocol/changes.ts";
import { referencesIn } from "../protocol/data.ts";
import { parentOf } from "../util/paths.ts";
import { type FileOperation, isEditedMove, type Operation, operationsOf } from "./operations.ts";

/** The paths whose old entry an operation takes away or alters. */
function taken({ path, before, source }: FileOperation): string[] {
  return [...(before ? [path] : []), ...(source ? [source.path] : [])];
}

/** Gives a function that finds the operations which cannot happen without a given one. */
export function dependentsIn(operations: Operation[]): (operation: Operation) => Operation[] {
  const files = operations.filter((operation) => operation.kind !== "effect");
  const puts = files.filter(({ after }) => after);
  const putAt = new Map(puts.map((operation) => [operation.path, operation]));
  const putInside = Map.groupBy(puts, ({ path }) => parentOf(path));
  const rmdirAt = new Map(files.filter(({ kind }) => kind === "rmdir").map((operation) => [operation.path, operation]));
  const uses = operations.flatMap((user) =>
    user.kind === "effect" ? referencesIn(user.effect).map(({ key }) => ({ key, user })) : [],
  );
  const usesOf = Map.groupBy(uses, ({ key }) => key);
  return (operation) => {
    if (operation.kind === "effect") return (usesOf.get(operation.effect.key) ?? []).map(({ user }) => user);
    const blocked = taken(operation).flatMap((path) => [putAt.get(path), rmdirAt.get(parentOf(path))]);
    const homeless = operation.kind === "mkdir" ? (putInside.get(operation.path) ?? []) : [];
    return [...blocked, ...homeless].filter((dependent) => dependent !== undefined);
  };
}

/** `chosen`, and every operation that cannot happen without one of them. */
export function withDependents(operations: Operation[], chosen: Operation[]): Set<Operation> {
  const dependentsOf = dependentsIn(operations);
  // A set's iterator reaches what is added on the way, so this follows chains to their end.
  const rejected = new Set(chosen);
  for (const operation of rejected) for (const dependent of dependentsOf(operation)) rejected.add(dependent);
  return rejected;
}

/** What is left of `contents` without `rejected`, which must include their dependents. */
export function without(contents: Contents, rejected: Set<Operation>): Contents {
  const files = [...rejected].filter((operation) => operation.kind !== "effect");
  const restored = new Set(files.flatMap(taken));
  const unmade = new Set(files.filter(({ after }) => after).map(({ path }) => path));
  const dropped = new Set([...rejected].map((operation) => operation.kind === "effect" && operation.effect.key));
  const remainder = (change: ProposedChange): ProposedChange[] => {
    if (restored.has(change.path)) return [];
    if (!unmade.has(change.path)) return [change];
    return change.before ? [{ ...change, after: null }] : [];
  };
  // The reviewer has ruled on these files. One stays an input only if a run that read it made something else as well.
  const released = new Set(restored);
  for (const [path, , , isAlone] of contents.reads) if (!isAlone) released.delete(path);
  return {
    ...contents,
    reads: contents.reads.filter(([path]) => !released.has(path)),
    looks: contents.looks.filter(([aspect, path]) => aspect === "entries" || !released.has(path)),
    changes: contents.changes.flatMap(remainder),
    effects: contents.effects.filter(({ key }) => !dropped.has(key)),
  };
}

/** What is left of a workbench's `contents` once operations with these identities were rejected in one of its plans. */
export function withoutRejected(contents: Contents, identities: Set<string>): Contents {
  const operations = operationsOf(contents);
  return without(contents, withDependents(operations, matching(operations, identities)));
}

export function matching(operations: Operation[], identities: Set<string>): Operation[] {
  return operations.filter((operation) => namesOf(operation).some((name) => identities.has(name)));
}

/** The `newer` operations that put what was `rejected` among the `older` ones at another path. */
export function movedSince(older: Operation[], rejected: Set<Operation>, newer: Operation[]): Operation[] {
  const puts = (operations: Operation[]): FileOperation[] =>
    operations.filter((operation) => operation.kind !== "effect").filter(({ after }) => after?.type === "file");
  const [then, now] = [
    new Map(puts(older).map((put) => [put.path, put])),
    new Set(puts(newer).map(({ path }) => path)),
  ];
  const left = puts([...rejected]).filter(
    ({ path, after }) => !now.has(path) && after?.type === "file" && after.size > 0,
  );
  const digests = new Set(left.map(({ after }) => digestIn(after)));
  return puts(newer).filter((put) => {
    if (digestIn(then.get(put.path)?.after) === digestIn(put.after)) return false;
    const edit = put.source && isEditedMove(put) ? then.get(put.source.path) : undefined;
    return (edit?.kind === "overwrite" && rejected.has(edit)) || digests.has(digestIn(put.after));
  });
}

/** Names operations in a way that holds across the plans of one workbench, as their numbers do not. */
export function identitiesOf(operations: Operation[]): Set<string> {
  return new Set(operations.flatMap(namesOf));
}

/** A move has two, since in another plan its halves may be two steps. */
function namesOf(operation: Operation): string[] {
  if (operation.kind === "effect") return [`effect ${operation.effect.key}`];
  const { path, after, source } = operation;
  return [`${after ? "put" : "remove"} ${path}`, ...(source ? [`remove ${source.path}`] : [])];
}
