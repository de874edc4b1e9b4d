import { NOTHING } from "../../../../protocol/git-calls.ts";
import { type Bytes, type Parsed, toText } from "../../system.ts";
import { valuesOf } from "../shared/operands.ts";
import { parseMoment } from "./dates.ts";
import { differences } from "./differences.ts";
import { walk } from "./history.ts";
import { findRenames, type Pair, pairsBetween } from "./pairs.ts";
import { literally, type Pathspec } from "./pathspec.ts";
import { DIFF_OPTIONS, regexOf } from "./report.ts";
import type { Commit, Repository, Signature } from "./repository.ts";
import type { Range } from "./revisions.ts";

export const LOG_OPTIONS = {
  ...DIFF_OPTIONS,
  most: "-n --max-count=",
  skip: "--skip=",
  since: "--since --after=",
  until: "--until --before=",
  author: "--author=",
  committer: "--committer=",
  grep: "--grep=",
  allMatch: "--all-match",
  invert: "--invert-grep",
  ignoreCase: "-i --regexp-ignore-case",
  extended: "-E --extended-regexp",
  fixed: "-F --fixed-strings",
  merges: "--merges",
  noMerges: "--no-merges",
  firstParent: "--first-parent",
  maxParents: "--max-parents=",
  all: "--all",
  branches: "--branches",
  tags: "--tags",
  remotes: "--remotes",
  reverse: "--reverse",
  follow: "--follow",
  eachParent: "-m",
  graph: "--graph",
  oneline: "--oneline",
  pretty: "--pretty=?",
  format: "--format=",
  date: "--date=",
  abbreviate: "--abbrev-commit",
  decorate: "--decorate=?",
  noDecorate: "--no-decorate",
  count: "--count",
  leftRight: "--left-right",
  quiet: "-q --quiet",
  noNotes: "--no-notes",
  unsigned: "--no-show-signature",
} as const;

export type LogOptions = Parsed<typeof LOG_OPTIONS>;

export function commitFilter(
  repo: Repository,
  { options, given }: LogOptions,
  person: (person: Signature) => Signature,
  shownNote: (id: string) => Bytes | undefined,
): (commit: Commit) => boolean {
  const syntax = options.fixed ? "fixed" : options.extended ? "extended" : "basic";
  const [authors = [], committers = [], greps = []] = (["author", "committer", "grep"] as const).map((name) =>
    valuesOf(given, name).map((pattern) => regexOf([pattern], { syntax, ignoreCase: options.ignoreCase })),
  );
  const isBy = (regexes: typeof authors, who: Signature): boolean =>
    regexes.length === 0 || regexes.some((regex) => regex.test(toText(`${person(who).name} <${person(who).email}>`)));
  const [since = 0, until = Infinity] = [options.since, options.until].map((text) =>
    text === undefined ? text : parseMoment(repo, text),
  );
  const mostParents = Number(options.maxParents ?? (options.noMerges ? 1 : Infinity));
  return ({ id, parents, author, committer, message }) => {
    if (parents.length > mostParents || (options.merges && parents.length < 2)) return false;
    if (
      committer.seconds < since ||
      committer.seconds > until ||
      !isBy(authors, author) ||
      !isBy(committers, committer)
    )
      return false;
    if (greps.length === 0) return true;
    const lines = toText(message + (shownNote(id) ?? "")).split("\n");
    return (
      greps[options.allMatch ? "every" : "some"]((regex) => lines.some((line) => regex.test(line))) !==
      Boolean(options.invert)
    );
  };
}

/** With `paths`, only the commits that change them. A merge that took them whole from one parent leads only to that one. */
export function commitsIn(
  repo: Repository,
  { tips, stops }: Range,
  paths: Pathspec | undefined,
  firstParent = false,
): IteratorObject<Commit> {
  const parentsOf = ({ parents }: Commit): string[] => (firstParent ? parents.slice(0, 1) : parents);
  if (!paths) return walk(repo, tips, stops, parentsOf);
  const inRange = stops.length > 0 ? new Set([...stops, ...walk(repo, tips, stops).map(({ id }) => id)]) : undefined;
  const idle = new Set<string>();
  return walk(repo, tips, stops, (commit) => {
    const parents = parentsOf(commit);
    const relevant = parents.filter((id) => inRange?.has(id) ?? true);
    const isSame = (parent: string): boolean => differences(repo, parent, commit.id, paths).length === 0;
    const same = relevant.find(isSame);
    if (same || (relevant.length === 0 && (parents.length > 0 ? parents : [NOTHING]).every(isSame)))
      idle.add(commit.id);
    return same ? [same] : parents;
  }).filter(({ id }) => !idle.has(id));
}

/** How `path` changed from one commit to another, as a rename if it was one. */
export function changeOfFile(repo: Repository, from: string, to: string, path: Bytes): Pair[] {
  const pairs = pairsBetween(repo, from, to, literally(path), undefined);
  if (pairs[0]?.status !== "A" || from === NOTHING) return pairs;
  const gone = pairsBetween(repo, from, to, literally(""), undefined).filter(({ status }) => status === "D");
  return findRenames(repo, [...gone, ...pairs], 0.5).filter(({ after }) => after);
}
