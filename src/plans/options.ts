import path from "node:path";
import { leavesWorkspace, normalPath } from "../gate/paths.ts";
import type { Scope } from "../gate/types.ts";
import type { CommitOptions } from "./types.ts";

export function committerOf({ actor, person }: Pick<CommitOptions, "actor" | "person">): string {
  return actor ?? (person ? "person" : "host");
}

/** The same scope with its folders as a plan spells them. One outside the workspace covers nothing in it. */
export function normalScope(root: string, { under, kinds, maxOperations }: Scope): Scope {
  const normal = (folder: string): string => {
    const relative = normalPath(path.relative(root, path.resolve(root, folder.replace(/\/\*\*$/, ""))));
    return leavesWorkspace(relative) ? `${relative} (outside the workspace)` : relative;
  };
  return { under: under?.map(normal), kinds, maxOperations };
}
