import path from "node:path";
import { leavesWorkspace, normalPath } from "../gate/paths.ts";
import type { Scope } from "../gate/types.ts";
import { checkCounts, checkKeys } from "../host/options.ts";
import { OPERATION_KINDS } from "../protocol/changes.ts";
import { misuse } from "../protocol/errors.ts";
import type { CommitOptions } from "./types.ts";

const COMMIT_OPTIONS: (keyof CommitOptions)[] = [
  "actor",
  "person",
  "under",
  "kinds",
  "maxOperations",
  "acceptChangedInputs",
  "approve",
  "onProgress",
];

/** A misspelt or mistyped bound would otherwise be no bound at all. */
export function checkCommitOptions(options: CommitOptions): void {
  checkKeys(options, COMMIT_OPTIONS);
  const { under = [], kinds = [], maxOperations, actor = "", person = false, acceptChangedInputs = false } = options;
  checkCounts({ maxOperations });
  if (typeof actor !== "string") misuse("actor must be a name.");
  if (typeof person !== "boolean" || typeof acceptChangedInputs !== "boolean") {
    misuse("person and acceptChangedInputs must be true or false.");
  }
  if (!Array.isArray(under) || under.some((folder) => typeof folder !== "string" || folder === "")) {
    misuse('under must be a list of folders, such as ["reports"].');
  }
  if (!Array.isArray(kinds) || kinds.some((kind) => !OPERATION_KINDS.includes(kind))) {
    misuse(`kinds must be a list of these: ${OPERATION_KINDS.join(", ")}.`);
  }
}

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
