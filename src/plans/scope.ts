import type { Scope } from "../gate/types.ts";
import { MAX_LINKS } from "../protocol/file-calls.ts";
import { childOf, isWithin, parentOf } from "../util/paths.ts";
import { printableLine } from "../util/printable.ts";
import { counted, named } from "../util/words.ts";
import { isEditedMove, movedFolderOf, type Operation, pathsOf } from "../workbench/operations.ts";

/** Where the link at `path` will lead once the plan is committed, if there will be one. */
export type LinkReader = (path: string) => string | undefined;

/** Why `scope` does not cover every operation, if it does not. Its folders must be in normal form. */
export function scopeRefusal(operations: readonly Operation[], scope: Scope, linkAt: LinkReader): string | undefined {
  const { under, kinds, maxOperations = Number.POSITIVE_INFINITY } = scope;
  const otherKinds = new Set(kinds && operations.flatMap((operation) => missingKinds(operation, kinds)));
  if (otherKinds.size > 0) {
    return `allows only these kinds of operation: ${kinds?.join(", ")}. The plan also has: ${[...otherKinds].join(", ")}.`;
  }
  const outside = under ? operations.flatMap((operation) => pathsOutside(operation, under, linkAt)) : [];
  if (outside.length > 0) {
    return `covers only ${named(under ?? []) || "no folder"}. The plan also reaches ${named([...new Set(outside)])}.`;
  }
  if (operations.length <= maxOperations) return undefined;
  return `allows at most ${counted(maxOperations, "operation")} (maxOperations). The plan has ${operations.length}.`;
}

/** An edited move needs `move` and `overwrite`, or else the kinds that would write one file and delete the other. */
function missingKinds(operation: Operation, kinds: readonly string[]): string[] {
  const missing = (...needed: string[]): string[] => needed.filter((kind) => !kinds.includes(kind));
  if (operation.kind === "mkdir" && operation.before) return missing("mkdir", "rmdir");
  if (operation.kind !== "move" || !isEditedMove(operation)) return missing(operation.kind);
  return missing("delete", operation.before ? "overwrite" : "create").length === 0 ? [] : missing("move", "overwrite");
}

function pathsOutside(operation: Operation, under: readonly string[], linkAt: LinkReader): string[] {
  if (operation.kind === "effect") return [];
  const covers = (path: string | undefined): boolean =>
    path !== undefined && under.some((folder) => folder === "." || isWithin(path, folder));
  const { kind, path, before, after } = operation;
  if (kind === "mkdir") {
    // A folder in the scope cannot come to be without its parents.
    const made = !before && under.some((folder) => isWithin(folder, path)) ? [] : [path];
    return made.concat(movedFolderOf(operation) ?? []).filter((end) => !covers(end));
  }
  if (after?.type === "symlink" && !covers(destination(path, linkAt))) {
    return [`${path} (a link to ${printableLine(after.target)})`];
  }
  return pathsOf(operation).filter((end) => !covers(end));
}

/** Where a path leads through every link on its way, or nothing if that is out of the workspace or in a circle. */
function destination(path: string, linkAt: LinkReader): string | undefined {
  const ahead = path.split("/");
  let here = ".";
  let followed = 0;
  for (let name = ahead.shift(); name !== undefined; name = ahead.shift()) {
    if (name === "" || name === ".") continue;
    if (name === "..") {
      if (here === ".") return undefined;
      here = parentOf(here);
      continue;
    }
    const next = childOf(here, name);
    const target = linkAt(next);
    if (target === undefined) here = next;
    else if (target.startsWith("/") || ++followed > MAX_LINKS) return undefined;
    else ahead.unshift(...target.split("/"));
  }
  return here;
}
