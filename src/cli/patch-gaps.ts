import type { PlanView } from "../index.ts";
import { parentOf } from "../util/paths.ts";

type Step = PlanView["operations"][number];

const [PLAIN, EXECUTABLE] = [0o644, 0o755];

/** The numbers of the steps that `git apply` would not reproduce from the plan's patch. */
export function patchGaps(steps: readonly Step[]): number[] {
  // Git makes the folders that a file enters, and removes those that its going leaves empty.
  const [entered, left] = [new Set<string>(), new Set<string>()];
  for (const { kind, path, from } of steps) {
    if (kind === "create" || kind === "move" || kind === "symlink") addFolders(entered, path);
    addFolders(left, kind === "delete" ? path : from);
  }
  const isGap = ({ kind, path = "", mode, previousMode }: Step): boolean => {
    if (kind === "effect") return true;
    if (kind === "mkdir") return !entered.has(path) || mode !== EXECUTABLE;
    if (kind === "rmdir") return !left.has(path);
    const isGitMode = mode === PLAIN || mode === EXECUTABLE;
    if (previousMode === undefined) return kind === "chmod" || (kind === "create" && !isGitMode);
    return !isGitMode || (previousMode & 0o100) === (mode & 0o100);
  };
  return steps.filter(isGap).map(({ n }) => n);
}

function addFolders(folders: Set<string>, path = "."): void {
  for (let folder = parentOf(path); folder !== "." && !folders.has(folder); folder = parentOf(folder))
    folders.add(folder);
}
