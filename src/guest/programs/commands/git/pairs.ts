import { isOff, MODE, type Side, type Version } from "../../../../protocol/git-calls.ts";
import { type Fingerprint, fingerprint, similarity } from "../../../../util/similarity.ts";
import { type Bytes, baseName } from "../../system.ts";
import { type Dirt, differences, type Ignoring } from "./differences.ts";
import type { Pathspec } from "./pathspec.ts";
import type { Repository } from "./repository.ts";
import { contentOf } from "./worktree.ts";

export interface File extends Version {
  side: Side;
  path: Bytes;
  dirt?: Dirt;
  /** Git has computed this id to look for a rename, so `--raw` prints it even for a file of the working tree. */
  isHashed?: boolean;
}

/** One file's change. */
export interface Pair {
  status: "A" | "D" | "M" | "R" | "T";
  /** The new name, if there is one. */
  path: Bytes;
  before?: File;
  after?: File;
  /** How alike the two sides of a rename are, in percent. */
  score?: number;
}

/** As in git, only exact renames are found among more files than this, squared. 0 is no limit. */
const renameLimit = (repo: Repository): number => Number(repo.setting("diff.renamelimit") ?? 1000) || Infinity;

export const renameShare = (repo: Repository, key = "diff.renames"): number | undefined =>
  isOff(repo.setting(key)) ? undefined : 0.5;

/** Nothing if it is withheld. */
export function textOf(repo: Repository, file: File | undefined): Bytes | undefined {
  if (!file) return "";
  if (file.mode === MODE.submodule) return `Subproject commit ${file.id}${file.dirt ? "-dirty" : ""}\n`;
  return contentOf(repo, file.side, file.path);
}

const kindOf = ({ mode }: Version): number => mode >> 12;

/** `share` is how alike two files must be to count as a rename. */
export function findRenames(repo: Repository, pairs: Pair[], share: number): Pair[] {
  const gone = new Set(pairs.flatMap(({ status, before }) => (status === "D" && before ? before : [])));
  const come = new Set(pairs.flatMap(({ status, after }) => (status === "A" && after ? after : [])));
  for (const file of come) file.isHashed = gone.size > 0;
  const renames = new Map<File | undefined, Pair>();
  function join(before: File, after: File, alike: number): void {
    if (!gone.has(before) || !come.has(after)) return;
    gone.delete(before);
    come.delete(after);
    renames.set(after, { status: "R", path: after.path, before, after, score: Math.floor(alike * 100 + 1e-9) });
  }
  const sameName = (a: File, b: File): number => Number(baseName(a.path) === baseName(b.path));
  const byId = Map.groupBy(gone, ({ id }) => id);
  for (const after of come) {
    const equals = byId.get(after.id)?.filter((before) => gone.has(before) && kindOf(before) === kindOf(after)) ?? [];
    const before = equals.find((each) => sameName(each, after)) ?? equals[0];
    if (before) join(before, after, 1);
  }

  const prints = new Map<File, Fingerprint>();
  function printOf(file: File): Fingerprint {
    if (!prints.has(file))
      prints.set(file, fingerprint(kindOf(file) === MODE.file >> 12 ? (textOf(repo, file) ?? "") : ""));
    return prints.get(file) as Fingerprint;
  }
  function likeness(before: File, after: File): number {
    const [a, b] = [printOf(before), printOf(after)];
    return Math.min(a.size, b.size) < share * Math.max(a.size, b.size) ? 0 : similarity(a, b);
  }
  // A file that keeps a name that no other has is taken first, if it is alike by well over `share`.
  const [oldNames, newNames] = [gone, come].map((files) => Map.groupBy(files, ({ path }) => baseName(path)));
  for (const [name, [before, another]] of oldNames ?? []) {
    const [after, second] = newNames?.get(name) ?? [];
    const alike = before && after && !another && !second ? likeness(before, after) : 0;
    if (before && after && alike >= (1 + share) / 2) join(before, after, alike);
  }
  const likely: [before: File, after: File, alike: number][] = [];
  for (const after of gone.size * come.size <= renameLimit(repo) ** 2 ? come : []) {
    for (const before of gone) {
      const alike = likeness(before, after);
      if (alike >= share) likely.push([before, after, alike]);
    }
  }
  for (const each of likely.sort((x, y) => y[2] - x[2] || sameName(y[0], y[1]) - sameName(x[0], x[1]))) join(...each);
  return pairs.flatMap((pair) =>
    pair.status === "D" && !gone.has(pair.before as File) ? [] : (renames.get(pair.after) ?? pair),
  );
}

export function pairsBetween(
  repo: Repository,
  from: Side,
  to: Side,
  paths: Pathspec,
  share: number | undefined,
  ignoringAt?: (path: Bytes) => Ignoring,
): Pair[] {
  const pairs = differences(repo, from, to, paths, ignoringAt).map(
    ({ path, before, after, side, dirt }): Pair => ({
      status: !before ? "A" : !after ? "D" : kindOf(before) === kindOf(after) ? "M" : "T",
      path,
      before: before && { ...before, path, side: from },
      after: after && { ...after, path, side, dirt },
    }),
  );
  return share === undefined ? pairs : findRenames(repo, pairs, share);
}
