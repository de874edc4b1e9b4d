import type { CatchUp, Reply } from "../protocol/job.ts";

/** The folder that holds `path`, as `observed` spells a listing. */
function listingOf(path: string): string {
  return path.slice(0, path.lastIndexOf("/") + 1) || "/";
}

/** Did parallel runs change anything that this one looked at, or wrote in or under? */
export function conflicts({ observed, changes, scratch }: Reply, meanwhile: CatchUp): boolean {
  const relied = new Set(observed);
  for (const { path, before } of [...changes, ...scratch]) {
    if (before?.type === "directory") relied.add(`${path}/`);
    for (let end = path.length; end > 0; end = path.lastIndexOf("/", end - 1)) relied.add(path.slice(0, end));
  }
  if (meanwhile.whole) return relied.size > 0;
  return meanwhile.changes.some(({ path }) => relied.has(path) || relied.has(listingOf(path)));
}

const lastInLine = new WeakMap<object, Promise<void>>();

/** Runs that lost a conflict go again one at a time, so that they do not undo each other for ever. */
export async function takeTurn(workbench: object): Promise<() => void> {
  const previous = lastInLine.get(workbench);
  const { promise, resolve } = Promise.withResolvers<void>();
  lastInLine.set(workbench, promise);
  await previous;
  return resolve;
}
