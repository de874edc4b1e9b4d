import type { Contents } from "../ledger/draft.ts";
import { parentOf } from "../util/paths.ts";
import { type Operation, operationsOf, pathsOf } from "./operations.ts";
import { withDependents, without } from "./reject.ts";

/** What is left once `path` is as the workspace has it, and the paths that go back for that, itself among them. */
export function restored(contents: Contents, path: string): { rest: Contents; paths: string[] } {
  const operations = operationsOf(contents);
  const dropped = withDependents(
    operations,
    operations.filter((operation) => pathsOf(operation).includes(path)),
  );
  // Folders that were made only for this file go with it.
  for (let folder = parentOf(path); folder !== "." && dropped.size > 0; folder = parentOf(folder)) {
    const isInside = (operation: Operation): boolean =>
      operation.kind !== "effect" && parentOf(operation.path) === folder;
    const mkdir = operations.find(
      (operation) => operation.kind === "mkdir" && !operation.before && operation.path === folder,
    );
    if (mkdir && operations.filter(isInside).every((operation) => dropped.has(operation))) dropped.add(mkdir);
  }
  const paths = new Set([...dropped].flatMap(pathsOf));
  const rest = without(contents, dropped);
  // Whoever puts a file back starts again from what is there now.
  const reads = rest.reads.filter(([read]) => !paths.has(read));
  const looks = rest.looks.filter(([aspect, seen]) => aspect === "entries" || !paths.has(seen));
  return { rest: { ...rest, reads, looks }, paths: [...paths] };
}
