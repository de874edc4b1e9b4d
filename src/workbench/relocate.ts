import { type Change, digestIn, diskFolderOf, type Entry, type Part, partsOf, sourceOf } from "../protocol/changes.ts";

/**
 * Gives a function that makes a pending entry take its bytes from where they are once `committed` is on the disk. It
 * gives undefined for a file whose bytes are nowhere any more.
 */
export function relocator(
  committed: readonly Change[],
  isStored: (digest: string) => boolean,
): (entry: Entry | null) => Entry | null | undefined {
  const done = new Map(committed.map((change) => [change.path, change]));
  const homes = new Map(committed.map(({ path, after }) => [digestIn(after), path]));
  const bySource = Map.groupBy(committed, ({ after }) => sourceOf(after)?.digest);

  const homeOf = ({ path, digest }: Required<Part>): string | undefined =>
    digestIn(done.get(path)?.after) === digest ? path : homes.get(digest);

  /** A file that was appended to, or a copy of it, still starts with the same bytes. */
  const elsewhere = ({ digest, size }: Part): Part | undefined => {
    const heir = bySource.get(digest)?.find(({ after }) => (sourceOf(after)?.size ?? 0) >= size);
    if (heir?.after?.type === "file") return { path: heir.path, digest: heir.after.digest, size };
    return isStored(digest) ? { digest, size } : undefined;
  };

  /** A file that goes on from what was committed at some path is now an append to that, and holds only the rest. */
  const continued = (parts: readonly Part[], { path, after }: Change): Part[] | undefined => {
    const start = partsOf(after);
    const isStart = start.every(({ digest, size }, at) => parts[at]?.digest === digest && parts[at].size === size);
    if (after?.type !== "file" || start.length === 0 || !isStart) return undefined;
    return [{ path, digest: after.digest, size: after.size }, ...parts.slice(start.length)];
  };

  return (entry) => {
    const source = sourceOf(entry);
    const change = source && done.get(source.path);
    if (entry?.type !== "file" || !source || !change) return entry;
    const home = homeOf(source);
    if ("from" in entry) {
      const { from: _, ...file } = entry;
      if (home !== undefined) return { ...file, from: home };
      const part = source.size > 0 ? elsewhere(source) : undefined;
      return part || source.size === 0 ? { ...file, parts: part ? [part] : [] } : undefined;
    }
    const first = home === undefined ? elsewhere(source) : { ...source, path: home };
    const parts = continued(entry.parts, change) ?? (first && [first, ...entry.parts.slice(1)]);
    return parts && { ...entry, parts };
  };
}

/** Where the folder that the disk had at a path is once `committed` is on it, unless it is gone. */
export function folderFinder(committed: readonly Change[]): (origin: string) => string | undefined {
  const changed = new Set(committed.map(({ path }) => path));
  const homes = new Map(committed.map((change) => [diskFolderOf(change), change.path]));
  return (origin) => homes.get(origin) ?? (changed.has(origin) ? undefined : origin);
}

/** The same for a file. */
export function fileFinder(committed: readonly Change[]): (origin: string) => string | undefined {
  const homes = new Map<string, string | undefined>();
  for (const { path, after, renamedFrom } of committed) {
    if (!homes.has(path)) homes.set(path, undefined);
    if (after?.type !== "file") continue;
    const origin = "from" in after ? after.from : (renamedFrom ?? (after.replaces ? undefined : path));
    if (origin !== undefined) homes.set(origin, path);
  }
  return (origin) => (homes.has(origin) ? homes.get(origin) : origin);
}
