import { RootedDisk } from "../commit/disk.ts";
import { type Inspection, inspect } from "../commit/inspect.ts";
import type { Environment } from "../host/environment.ts";
import { inWorkspace } from "../host/paths.ts";
import type { Contents } from "../ledger/draft.ts";
import { ABSENT, type Look, parseEntries, statsValue } from "../protocol/looks.ts";
import { typeOf } from "../sandbox/fs/folder-source.ts";
import { pace } from "../util/pace.ts";
import { childOf, isWithin } from "../util/paths.ts";

/** Compares the workspace with all that a plan expects to find: where it writes, and what its runs read and saw. */
export async function inspectPlan(
  { workspace, state }: Pick<Environment, "workspace" | "state">,
  { changes, reads, looks }: Contents,
): Promise<Inspection> {
  const inspection = await inspect(workspace, changes, reads);
  const disk = new RootedDisk(workspace);
  const changed = new Set(inspection.changedInputs);
  const targets = new Set(inspection.changedTargets);
  const made = new Set(
    changes.flatMap(({ path, before, after }) => (!before && after?.type === "directory" ? path : [])),
  );
  // Storing the plan changes a state folder that lies in the workspace, and may make it.
  const own = inWorkspace(workspace.root, state);
  const isExpected = (path: string): boolean =>
    (own !== undefined && (isWithin(path, own) || isWithin(own, path))) || (made.has(path) && disk.isFolder(path));
  for (const look of looks) {
    await pace();
    for (const path of await differences(disk, look)) if (!targets.has(path) && !isExpected(path)) changed.add(path);
  }
  return { ...inspection, changedInputs: [...changed] };
}

/** The paths that would now give a run another answer. What cannot be looked at any more has changed. */
async function differences(disk: RootedDisk, look: Look): Promise<string[]> {
  const [aspect, path, value] = look;
  try {
    if (aspect === "entries") return changedEntries(disk, path, parseEntries(value));
    return (await valueNow(disk, look)) === value ? [] : [path];
  } catch (error) {
    if ((error as NodeJS.ErrnoException).syscall === undefined) throw error;
    return [path];
  }
}

async function valueNow(disk: RootedDisk, [aspect, path]: Look): Promise<string | undefined> {
  const stats = disk.stat(path);
  if (!stats) return ABSENT;
  if (aspect === "type") return (stats.mode >> 12).toString(16);
  if (aspect === "stats") return statsValue(stats);
  if (aspect === "target") return stats.isSymbolicLink() ? disk.readlink(path) : undefined;
  return stats.isFile() ? disk.digest(path) : undefined;
}

function changedEntries(disk: RootedDisk, folder: string, then: Map<string, number>): string[] {
  const entries = disk.isFolder(folder) ? disk.entries(folder) : [];
  const now = new Map(entries.map((entry) => [entry.name, typeOf(entry)]));
  const names = [...new Set([...then.keys(), ...now.keys()])].filter((name) => then.get(name) !== now.get(name));
  return names.sort().map((name) => childOf(folder, name));
}
