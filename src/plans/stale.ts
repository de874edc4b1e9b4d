import { RootedDisk } from "../commit/disk.ts";
import type { Inspection } from "../commit/inspect.ts";
import type { Environment } from "../host/environment.ts";
import type { Ledger } from "../ledger/index.ts";
import { sourceOf } from "../protocol/changes.ts";
import type { Failure } from "../protocol/errors.ts";
import { digestOf } from "../util/digest.ts";
import { pace } from "../util/pace.ts";
import { parentOf } from "../util/paths.ts";
import { named } from "../util/words.ts";
import { seenAt } from "../workbench/merge/edits.ts";
import { type Operation, pathsOf } from "../workbench/operations.ts";
import type { CommitOptions, InputDigests } from "./types.ts";

export const PATHS_NAMED = 20;
/** Where the ledger keeps the changed inputs that were last reported, and for how many plans. */
const SHOWN = { key: "shown inputs", plans: 20 };

export function staleness(inspection: Omit<Inspection, "edits">): Failure | undefined {
  const { changedTargets, changedInputs, databases } = inspection;
  if (databases.length > 0) return databaseRefusal(databases);
  if (changedTargets.length + changedInputs.length === 0) return undefined;
  const sentences = [
    "The workspace has changed since the plan was made.",
    changedTargets.length > 0 && `Changed where the plan writes: ${named(changedTargets, PATHS_NAMED)}.`,
    changedInputs.length > 0 &&
      `Changed among what it read, listed or looked for: ${named(changedInputs, PATHS_NAMED)}.`,
    changedTargets.length > 0
      ? "Merge the edits with safeworld rebase, or run the work again."
      : "Run the work again, or accept them with --accept-changed-inputs.",
  ];
  return { code: "PLAN_STALE", message: sentences.filter(Boolean).join(" ") };
}

export function databaseRefusal(databases: readonly string[]): Failure {
  const message = `This or another program has a SQLite database open, or has left changes in its -wal or -journal file: ${named(databases, PATHS_NAMED)}. Rows would be lost. Close that connection, or open and close the database if there is none, and try again.`;
  return { code: "PLAN_STALE", message };
}

/** Gives a function that finds the numbers of the steps which a changed target stands in the way of. */
export function stepsAt(operations: readonly Operation[]): (path: string) => number[] {
  const touches = operations.flatMap((operation, index) => {
    if (operation.kind === "effect") return [];
    const paths = new Set([...pathsOf(operation), sourceOf(operation.after)?.path ?? operation.path]);
    return Array.from(paths, (path) => ({ n: index + 1, path, kind: operation.kind }));
  });
  const [at, inside] = [Map.groupBy(touches, ({ path }) => path), Map.groupBy(touches, ({ path }) => parentOf(path))];
  // A target that no step touches is a folder that they need, or a new entry in one that they remove.
  return (path) => [...new Set((at.get(path) ?? inside.get(path) ?? at.get(parentOf(path)) ?? []).map(({ n }) => n))];
}

export async function digestsOf({ workspace }: Environment, inputs: readonly string[]): Promise<InputDigests> {
  const disk = new RootedDisk(workspace);
  const entries: [string, string][] = [];
  for (const path of inputs) {
    await pace();
    // What cannot be looked at is accepted as that.
    const seen = await seenAt(disk, path).catch(() => undefined);
    entries.push([path, seen?.type === "file" ? seen.digest : digestOf(String(JSON.stringify(seen)))]);
  }
  return Object.fromEntries(entries);
}

/** Remembers what a person has been told, since the command that accepts it runs in another process. */
export function noteShown(ledger: Ledger, plan: string, digests: InputDigests): void {
  if (Object.keys(digests).length === 0 || JSON.stringify(shown(ledger).get(plan)) === JSON.stringify(digests)) return;
  ledger.transaction(() => {
    const others = [...shown(ledger)].filter(([id]) => id !== plan);
    ledger.memory.put(SHOWN.key, [[plan, digests], ...others].slice(0, SHOWN.plans));
  });
}

function shown(ledger: Ledger): Map<string, InputDigests> {
  return new Map(ledger.memory.get(SHOWN.key) as [string, InputDigests][] | undefined);
}

/** The changed inputs that a commit's options do not accept. */
export function unaccepted(ledger: Ledger, plan: string, now: InputDigests, options: CommitOptions): string[] {
  const { acceptChangedInputs: given, person } = options;
  const accepted = given === true ? ((person ? shown(ledger).get(plan) : undefined) ?? now) : given || {};
  return Object.keys(now).filter((path) => accepted[path] !== now[path]);
}
