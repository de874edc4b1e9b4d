import fs from "node:fs";
import { join } from "node:path";
import type { PlanView } from "../index.ts";
import { parentOf } from "../util/paths.ts";

type Step = PlanView["operations"][number];

const [PLAIN, EXECUTABLE, OWNER_EXECUTE, GROUP_WRITE] = [0o644, 0o755, 0o100, 0o020];

const isGitMode = (mode: number): boolean => mode === PLAIN || mode === EXECUTABLE;

/** The steps that `git apply` would not reproduce from the plan's patch, and the folders that it would not keep. */
export function patchGaps(steps: readonly Step[], root: string): { incomplete: number[]; emptied: string[] } {
  // Git makes the folders that a file enters, and removes those that a deletion or a move leaves empty.
  const [entered, left] = [new Set<string>(), new Set<string>()];
  /** The step that removes each path. */
  const removed = new Map<string, number>();
  for (const { n, kind, path = "", from, replaces } of steps) {
    if (kind === "create" || kind === "move" || kind === "symlink") addFolders(entered, path);
    if (from !== undefined) removed.set(from, n);
    if (kind === "delete" || (kind === "move" && replaces)) removed.set(path, n);
  }
  for (const path of removed.keys()) addFolders(left, path);
  const isGap = ({ kind, path = "", mode, previousMode }: Step): boolean => {
    if (kind === "effect") return true;
    if (kind === "mkdir") return !entered.has(path) || mode !== EXECUTABLE;
    if (kind === "rmdir") return !left.has(path);
    if (kind === "delete" || mode === undefined) return false;
    // The patch has a change of mode alone only if it flips the executable bit.
    if (kind === "chmod" && ((previousMode ?? mode) & OWNER_EXECUTE) === (mode & OWNER_EXECUTE)) return true;
    // Git writes each file anew, under the umask. An old file that its group may write suggests a umask of 002.
    return !isGitMode(kind !== "create" && previousMode === undefined ? mode & ~GROUP_WRITE : mode);
  };
  const lost = lostFolders(steps, root, removed, left, entered);
  const emptying = new Set(lost.values());
  const incomplete = steps.filter((step) => emptying.has(step.n) || isGap(step)).map(({ n }) => n);
  return { incomplete, emptied: [...lost.keys()].sort() };
}

/** The folders that git would remove, or make anew with another mode, each with the last step that empties it. */
function lostFolders(
  steps: readonly Step[],
  root: string,
  removed: Map<string, number>,
  left: Set<string>,
  entered: Set<string>,
): Map<string, number> {
  const planned = new Set(steps.flatMap(({ kind, path }) => (kind === "rmdir" ? path : [])));
  const lost = new Map<string, number>();
  // A folder's path is longer than its parent's, so this takes what is inside first.
  for (const folder of [...left].sort((a, b) => b.length - a.length)) {
    const { names, mode } = folderAt(join(root, folder)) ?? { names: [], mode: 0 };
    const removals = names.flatMap((name) => removed.get(`${folder}/${name}`) ?? []);
    if (names.length === 0 || removals.length < names.length) continue;
    const last = removals.reduce((a, b) => Math.max(a, b));
    removed.set(folder, last);
    const isMadeAgain = entered.has(folder) && (mode & ~GROUP_WRITE) === EXECUTABLE;
    if (!planned.has(folder) && !isMadeAgain) lost.set(folder, last);
  }
  return lost;
}

/** Nothing if the folder has gone since the plan was made, or is closed: git could not apply the patch there either. */
function folderAt(path: string): { names: string[]; mode: number } | undefined {
  try {
    return { names: fs.readdirSync(path), mode: fs.lstatSync(path).mode & 0o7777 };
  } catch {
    return undefined;
  }
}

function addFolders(folders: Set<string>, path: string): void {
  for (let folder = parentOf(path); folder !== "." && !folders.has(folder); folder = parentOf(folder))
    folders.add(folder);
}
