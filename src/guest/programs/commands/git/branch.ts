import { type Bytes, compareBytes, type Parsed, parseOptions, patternMatcher, refuse } from "../../system.ts";
import { compareVersions } from "../shared/versions.ts";
import { briefly, isAncestor, tracking } from "./history.ts";
import { subjectOf } from "./pretty.ts";
import { fatal, type Repository, refuseToWrite, shortRef } from "./repository.ts";
import { commitNamed, detachment } from "./revisions.ts";

const LISTING = {
  list: "-l --list",
  contains: "--contains=",
  merged: "--merged=",
  unmerged: "--no-merged=",
  pointsAt: "--points-at=",
  sort: "--sort=",
  format: "--format=",
  idle: "--no-color",
} as const;
const BRANCH = {
  ...LISTING,
  all: "-a --all",
  remotes: "-r --remotes",
  verbose: "-v --verbose",
  current: "--show-current",
} as const;
const WRITING = /^(?:-[dDmMcCfu]|--(?:delete|move|copy|force|set-upstream-to|unset-upstream|annotate|sign))/;

type Listing = Parsed<typeof LISTING>["options"];

/** A filter at the very end is of HEAD. */
function prepared(name: string, args: Bytes[]): { name: string; args: Bytes[] } {
  if (args.some((arg) => WRITING.test(arg))) refuseToWrite(`git ${name} ${args.join(" ")}`);
  return {
    name: `git ${name}`,
    args: /^--(?:contains|(?:no-)?merged|points-at)$/.test(args.at(-1) ?? "") ? [...args, "HEAD"] : args,
  };
}

function choose(repo: Repository, what: string, names: Bytes[], options: Listing, patterns: Bytes[]): Bytes[] {
  const filters = [options.contains, options.merged, options.unmerged, options.pointsAt].map(
    (text) => text && (commitNamed(repo, text) ?? fatal(`malformed object name ${text}`)),
  );
  if (patterns.length > 0 && !options.list && !filters.some(Boolean))
    refuseToWrite(`Making a ${what} with git ${what}`);
  const [contains, merged, unmerged, pointsAt] = filters;
  const matchers = patterns.map((pattern) => patternMatcher(pattern));
  const tipOf = (name: Bytes): string => repo.peel(repo.ref(name) as string).id;
  const chosen = names.filter(
    (name) =>
      (matchers.length === 0 || matchers.some((matches) => matches(shortRef(name)))) &&
      (!contains || isAncestor(repo, contains, tipOf(name))) &&
      (!merged || isAncestor(repo, tipOf(name), merged)) &&
      (!unmerged || !isAncestor(repo, tipOf(name), unmerged)) &&
      (!pointsAt || tipOf(name) === pointsAt),
  );
  // The setting breaks the ties that the option leaves.
  const usual = repo.setting(`${what}.sort`);
  if (usual) sortRefs(repo, what, chosen, usual, `the setting ${what}.sort`);
  if (options.sort !== undefined) sortRefs(repo, what, chosen, options.sort, `--sort=${options.sort}`);
  return chosen;
}

function sortRefs(repo: Repository, what: string, names: Bytes[], sort: Bytes, source: Bytes): void {
  const sign = sort.startsWith("-") ? -1 : 1;
  const key = sort.replace(/^-/, "");
  const timeOf = (name: Bytes): number => repo.commit(repo.ref(name) as string).committer.seconds;
  let compare = compareBytes;
  if (key === "v:refname" || key === "version:refname") {
    repo.refuseSettings("versionsort.suffix", "versionsort.prereleasesuffix");
    compare = compareVersions;
  } else if (key === "committerdate" && what === "branch") compare = (a, b) => timeOf(a) - timeOf(b);
  else if (key !== "refname")
    refuse(`git ${what}: ${source}`, "It sorts by refname, v:refname and a branch's committerdate.");
  // A detached head stays first.
  names.sort((a, b) => Number(b === "HEAD") - Number(a === "HEAD") || sign * compare(a, b));
}

function formatted(repo: Repository, names: Bytes[], format: Bytes): Bytes {
  const fields = new Map<string, (name: Bytes) => Bytes>(
    Object.entries({
      refname: (name: Bytes) => name,
      "refname:short": shortRef,
      objectname: (name: Bytes) => repo.ref(name) as string,
      "objectname:short": (name: Bytes) => repo.abbreviate(repo.ref(name) as string),
      "upstream:short": (name: Bytes) => shortRef(repo.upstreamOf(name) ?? ""),
      HEAD: (name: Bytes) => (name === repo.branch ? "*" : " "),
    }),
  );
  const line = (name: Bytes): Bytes =>
    format.replace(/%\(([^)]*)\)/g, (whole, field: string) =>
      (fields.get(field) ?? refuse(`git: the field ${whole}`))(name),
    );
  return names.map((name) => `${line(name)}\n`).join("");
}

export async function tag(repo: Repository, args: Bytes[]): Promise<void> {
  if (args.includes("-a")) refuseToWrite("git tag -a");
  const { options, operands } = parseOptions(prepared("tag", args), LISTING);
  await repo.print(
    formatted(
      repo,
      choose(repo, "tag", repo.refsUnder("refs/tags/"), options, operands),
      options.format ?? "%(refname:short)",
    ),
  );
}

export async function branch(repo: Repository, args: Bytes[]): Promise<void> {
  const { options, operands, given } = parseOptions(prepared("branch", args), BRANCH);
  if (options.current) return repo.print(repo.branch ? `${shortRef(repo.branch)}\n` : "");
  const local =
    options.remotes && !options.all ? [] : [...(repo.branch ? [] : ["HEAD"]), ...repo.refsUnder("refs/heads/")];
  const names = choose(
    repo,
    "branch",
    [...local, ...(options.all || options.remotes ? repo.refsUnder("refs/remotes/") : [])],
    options,
    operands,
  );
  if (options.format !== undefined) return repo.print(formatted(repo, names, options.format));
  const detail = given.filter(([name]) => name === "verbose").length;
  function labelOf(name: Bytes): Bytes {
    if (name === "HEAD") return `(${detachment(repo) ?? "no branch"})`;
    return options.all && name.startsWith("refs/remotes/") ? name.slice("refs/".length) : shortRef(name);
  }
  const width = names.reduce((most, name) => Math.max(most, labelOf(name).length), 0);
  for (const name of names) {
    const start = `${name === (repo.branch ?? "HEAD") ? "*" : " "} ${labelOf(name).padEnd(detail > 0 ? width : 0)}`;
    const target = repo.targetOf(name);
    if (target || detail === 0) {
      await repo.print(target ? `${start} -> ${shortRef(target)}\n` : `${start}\n`);
      continue;
    }
    const commit = repo.commit(repo.ref(name) as string);
    const tracked = name.startsWith("refs/heads/") ? tracking(repo, name) : undefined;
    const note =
      tracked && [detail > 1 && shortRef(tracked.upstream), briefly(tracked.counts)].filter(Boolean).join(": ");
    await repo.print(`${start} ${repo.abbreviate(commit.id)} ${note ? `[${note}] ` : ""}${subjectOf(commit)}\n`);
  }
}
