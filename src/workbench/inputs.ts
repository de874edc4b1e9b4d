import type { Contents, Draft, Input } from "../ledger/draft.ts";
import type { Read, Seen } from "../protocol/changes.ts";
import { DIRECTORY, FILE, SYMLINK } from "../protocol/file-calls.ts";
import { entriesValue, type Look, lookKey, parseEntries } from "../protocol/looks.ts";
import { nameOf, parentOf } from "../util/paths.ts";

const TYPES: Record<Seen["type"], number> = { file: FILE, directory: DIRECTORY, symlink: SYMLINK };

/**
 * The part of what a run read and saw that is news to `draft`. Pending work may rest on the first sight of a path, so
 * that stays an input. With nothing pending, only the latest matters. `made` is the run's own work.
 */
export function newInputs(
  { reads = [], looks = [] }: { reads?: readonly Read[]; looks?: readonly Look[] },
  made: Pick<Contents, "changes" | "effects">,
  draft: Draft,
): Pick<Contents, "reads" | "looks"> {
  const work = made.changes.length + made.effects.length;
  const newReads: Input[] = [];
  const outdated: Look[] = [];
  for (const read of reads) {
    const [path, digest] = read;
    const isAlone = work === 0 || (work === 1 && made.changes[0]?.path === path);
    const [, known, firstRun = 0, wasAlone] = draft.reads.get(path) ?? [];
    if (known === undefined || (known !== digest && draft.isEmpty)) newReads.push(input(read, draft.runs, isAlone));
    else if (known === digest) {
      if (wasAlone && !isAlone) newReads.push(input(read, firstRun, false));
    } else if (!draft.changes.has(path)) {
      // A later write is checked against the new bytes, which it has seen.
      newReads.push(input(read, firstRun, isAlone));
      outdated.push(["digest", path, known]);
    }
  }
  const isNews = (look: Look): boolean => {
    const known = draft.looks.get(lookKey(look));
    return !known || (draft.isEmpty && known[2] !== look[2]);
  };
  return { reads: newReads, looks: [...looks, ...outdated].filter(isNews) };
}

function input(read: Read, run: number, isAlone: boolean): Input {
  if (isAlone) return [...read, run, true];
  return run === 0 ? read : [...read, run];
}

/** What a path has come to hold, by a commit or by a person's edit that a merge took in. */
export interface Landed {
  path: string;
  after: Seen | null;
}

/** What is left to check of `looks` once the workbench knows that these changes are on the disk. */
export function looksAfter(looks: readonly Look[], landed: readonly Landed[]): Look[] {
  const paths = new Set(landed.map(({ path }) => path));
  const byFolder = Map.groupBy(landed, ({ path }) => parentOf(path));
  return looks.flatMap(([aspect, path, value]): Look[] => {
    if (aspect !== "entries") return paths.has(path) ? [] : [[aspect, path, value]];
    const types = parseEntries(value);
    for (const { path: entry, after } of byFolder.get(path) ?? []) {
      if (after) types.set(nameOf(entry), TYPES[after.type]);
      else types.delete(nameOf(entry));
    }
    return [[aspect, path, entriesValue(Array.from(types, ([name, type]) => ({ name, type })))]];
  });
}
