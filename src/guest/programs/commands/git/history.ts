import type { Commit, Repository } from "./repository.ts";

/** Commits' dates can be out of order, so a walk goes on this far after it seems to be done. */
const SLACK = 5;

/** Gives the newest commit first, and of those from one second, the first that came. */
export class DateQueue {
  readonly commits: Commit[] = [];

  push(commit: Commit): void {
    const after = this.commits.findLastIndex(({ committer }) => committer.seconds < commit.committer.seconds);
    this.commits.splice(after + 1, 0, commit);
  }

  pop(): Commit | undefined {
    return this.commits.pop();
  }
}

type Parents = (commit: Commit) => string[];

/** The commits that `tips` lead to and `stops` do not, newest first. `parentsOf` says where to go on from each. */
export function* walk(
  repo: Repository,
  tips: string[],
  stops: string[],
  parentsOf: Parents = ({ parents }) => parents,
): Generator<Commit> {
  const queue = new DateQueue();
  const [seen, stopped, visited] = [new Set<string>(), new Set(stops), new Set<string>()];
  function meet(id: string): void {
    if (!seen.has(id)) queue.push(repo.commit(id));
    seen.add(id);
  }
  function stopAbove(commit: Commit): void {
    const above = [...commit.parents];
    for (const id of above) {
      if (visited.has(id) && !stopped.has(id)) above.push(...repo.commit(id).parents);
      stopped.add(id);
      meet(id);
    }
  }
  [...stops, ...tips].forEach(meet);
  const held: Commit[] = [];
  for (let commit = queue.pop(), slack = SLACK; commit && slack > 0; commit = queue.pop()) {
    visited.add(commit.id);
    if (stopped.has(commit.id)) {
      stopAbove(commit);
      const oldest = held.at(-1)?.committer.seconds ?? Infinity;
      slack = queue.commits.every(({ id, committer }) => stopped.has(id) && committer.seconds < oldest)
        ? slack - 1
        : SLACK;
      continue;
    }
    parentsOf(commit).forEach(meet);
    if (stops.length === 0) yield commit;
    else held.push(commit);
  }
  yield* held.filter(({ id }) => !stopped.has(id));
}

export const countOnlyIn = (repo: Repository, tip: string, stop: string): number =>
  [...walk(repo, [tip], [stop])].length;
export const isAncestor = (repo: Repository, id: string, of: string): boolean => countOnlyIn(repo, id, of) === 0;

/** Newest first. */
export function mergeBases(repo: Repository, a: string, b: string): string[] {
  const own = new Map(walk(repo, [b], [a]).map(({ id, parents }) => [id, parents]));
  const shared = own.size === 0 ? [b] : [...new Set([...own.values()].flat())].filter((id) => !own.has(id));
  return shared
    .filter((id) => !shared.some((other) => other !== id && isAncestor(repo, id, other)))
    .sort((x, y) => repo.commit(y).committer.seconds - repo.commit(x).committer.seconds);
}

/** How a branch stands to its upstream. `counts` is missing if that is gone. */
export function tracking(
  repo: Repository,
  branch: string,
): { upstream: string; counts?: [ahead: number, behind: number] } | undefined {
  const [upstream, ours] = [repo.upstreamOf(branch), repo.ref(branch)];
  if (!upstream) return undefined;
  const theirs = repo.ref(upstream);
  return ours && theirs
    ? { upstream, counts: [countOnlyIn(repo, ours, theirs), countOnlyIn(repo, theirs, ours)] }
    : { upstream };
}

/** As in `ahead 1, behind 2`. */
export function briefly(counts: [number, number] | undefined): string {
  return counts
    ? [counts[0] && `ahead ${counts[0]}`, counts[1] && `behind ${counts[1]}`].filter(Boolean).join(", ")
    : "gone";
}
