import type { PlanView } from "../index.ts";
import { parentOf } from "../util/paths.ts";

type Step = PlanView["operations"][number];

const [PLAIN, EXECUTABLE, OWNER_EXECUTE, GROUP_WRITE] = [0o644, 0o755, 0o100, 0o020];

const isGitMode = (mode: number): boolean => mode === PLAIN || mode === EXECUTABLE;

/** The numbers of the steps that `git apply` would not reproduce from the plan's patch. */
export function patchGaps(steps: readonly Step[]): number[] {
  // Git makes the folders that a file enters, and removes those that a deletion or a move leaves empty.
  const [entered, left] = [new Set<string>(), new Set<string>()];
  for (const { kind, path, from } of steps) {
    if (kind === "create" || kind === "move" || kind === "symlink") addFolders(entered, path);
    addFolders(left, kind === "delete" ? path : from);
  }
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
  return steps.filter(isGap).map(({ n }) => n);
}

function addFolders(folders: Set<string>, path = "."): void {
  for (let folder = parentOf(path); folder !== "." && !folders.has(folder); folder = parentOf(folder))
    folders.add(folder);
}
