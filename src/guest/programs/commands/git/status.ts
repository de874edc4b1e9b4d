import { INDEX, MODE, NOTHING, WORK } from "../../../../protocol/git-calls.ts";
import { plural } from "../../../../util/words.ts";
import { type Bytes, compareBytes, parseOptions, refuse } from "../../system.ts";
import { ignoringForStatus } from "./differences.ts";
import { briefly, tracking } from "./history.ts";
import { type Pair, pairsBetween, renameShare } from "./pairs.ts";
import { pathspec } from "./pathspec.ts";
import { fatal, type Repository, shortRef } from "./repository.ts";
import { detachment } from "./revisions.ts";
import { type Others, otherFiles } from "./worktree.ts";

const OPTIONS = {
  short: "-s --short",
  porcelain: "--porcelain=?",
  long: "--long",
  branch: "-b --branch",
  zero: "-z",
  untracked: "-u --untracked-files=?",
  ignored: "--ignored",
  noRenames: "--no-renames",
} as const;
const LABELS = { A: "new file:", D: "deleted:", M: "modified:", R: "renamed:", T: "typechange:" };
const DIRTY_HINT = "commit or discard the untracked or modified content in submodules";
/** By the stages that a path has. */
const CONFLICTS: Record<string, string> = { 1: "DD", 2: "AU", 12: "UD", 3: "UA", 13: "DU", 23: "AA", 123: "UU" };

interface State extends Others {
  staged: Pair[];
  unstaged: Pair[];
  conflicts: Map<Bytes, string>;
  showsUntracked: boolean;
}

function branchLine(repo: Repository): Bytes {
  if (!repo.branch) return "## HEAD (no branch)";
  const tracked = tracking(repo, repo.branch);
  const note = tracked && briefly(tracked.counts);
  const upstream = tracked ? `...${shortRef(tracked.upstream)}${note && ` [${note}]`}` : "";
  return `## ${repo.head ? "" : "No commits yet on "}${shortRef(repo.branch)}${upstream}`;
}

/** How a submodule's checkout differs from the index, each way with its letter in the short format. */
function submoduleNotes({ status, before, after }: Pair): [letter: string, words: string][] {
  if (status !== "M" || after?.mode !== MODE.submodule || before?.side !== INDEX) return [];
  const notes: [string, string][] = [];
  if (before.id !== after.id) notes.push(["M", "new commits"]);
  if (after.dirt?.modified) notes.push(["m", "modified content"]);
  if (after.dirt?.untracked) notes.push(["?", "untracked content"]);
  return notes;
}

function shortLines(
  { staged, unstaged, conflicts, untracked, ignored }: State,
  name: (path: Bytes) => Bytes,
  zero: boolean,
  isPorcelain: boolean,
): Bytes[] {
  const [inIndex, inWork] = [staged, unstaged].map((pairs) => new Map(pairs.map((pair) => [pair.path, pair])));
  const paths = new Set([...staged, ...unstaged].map(({ path }) => path)).union(conflicts);
  const lines = [...paths].sort(compareBytes).map((path) => {
    const [x, y] = [inIndex?.get(path), inWork?.get(path)];
    const old = [x, y].find((pair) => pair?.status === "R")?.before?.path;
    const names = old === undefined ? name(path) : zero ? `${path}\0${old}` : `${name(old)} -> ${name(path)}`;
    const letter = y && ((isPorcelain ? undefined : submoduleNotes(y)[0]?.[0]) ?? y.status);
    return `${conflicts.get(path) ?? (x?.status ?? " ") + (letter ?? " ")} ${names}`;
  });
  return [...lines, ...untracked.map((path) => `?? ${name(path)}`), ...ignored.map((path) => `!! ${name(path)}`)];
}

function trackingText(repo: Repository, branch: Bytes): Bytes {
  const tracked = repo.head && tracking(repo, branch);
  if (!tracked) return "";
  const name = `'${shortRef(tracked.upstream)}'`;
  if (!tracked.counts)
    return `Your branch is based on ${name}, but the upstream is gone.\n  (use "git branch --unset-upstream" to fixup)\n\n`;
  const [ahead, behind] = tracked.counts;
  const commits = plural(ahead + behind, "commit");
  if (ahead + behind === 0) return `Your branch is up to date with ${name}.\n\n`;
  if (behind === 0)
    return `Your branch is ahead of ${name} by ${commits}.\n  (use "git push" to publish your local commits)\n\n`;
  if (ahead === 0)
    return `Your branch is behind ${name} by ${commits}, and can be fast-forwarded.\n  (use "git pull" to update your local branch)\n\n`;
  return `Your branch and ${name} have diverged,\nand have ${ahead} and ${behind} different commits each, respectively.\n  (use "git pull" to merge the remote branch into yours)\n\n`;
}

function closingLine(repo: Repository, { staged, unstaged, untracked, showsUntracked }: State): Bytes {
  if (staged.length > 0)
    return showsUntracked ? "" : "Untracked files not listed (use -u option to show untracked files)\n";
  if (unstaged.length > 0) return 'no changes added to commit (use "git add" and/or "git commit -a")\n';
  if (untracked.length > 0) return 'nothing added to commit but untracked files present (use "git add" to track)\n';
  if (!repo.head) return 'nothing to commit (create/copy files and use "git add" to track)\n';
  return showsUntracked
    ? "nothing to commit, working tree clean\n"
    : "nothing to commit (use -u to show untracked files)\n";
}

function longText(repo: Repository, state: State): Bytes {
  const { branch, head } = repo;
  if (repo.facts.isBusy || state.conflicts.size > 0)
    refuse("git status: the long format during a merge, rebase or bisection", "Use git status -sb.");
  const name = (path: Bytes): Bytes => repo.quote(repo.relative(path));
  function change(pair: Pair): Bytes {
    const { status, path, before } = pair;
    const old = status === "R" && before ? `${name(before.path)} -> ` : "";
    const notes = submoduleNotes(pair)
      .map(([, words]) => words)
      .join(", ");
    return LABELS[status].padEnd(12) + old + name(path) + (notes && ` (${notes})`);
  }
  const use = (command: string, purpose: string): string => `use "git ${command} <file>..." to ${purpose}`;
  const section = (title: string, hints: string[], lines: Bytes[]): Bytes =>
    lines.length === 0 ? "" : `${title}:\n${hints.map((hint) => `  (${hint})\n`).join("")}\t${lines.join("\n\t")}\n\n`;
  const add = state.unstaged.some(({ status }) => status === "D") ? "add/rm" : "add";
  return [
    branch
      ? `On branch ${shortRef(branch)}\n${trackingText(repo, branch)}`
      : `${detachment(repo) ?? "Not currently on any branch."}\n`,
    head ? "" : "\nNo commits yet\n\n",
    section(
      "Changes to be committed",
      [use(head ? "restore --staged" : "rm --cached", "unstage")],
      state.staged.map(change),
    ),
    section(
      "Changes not staged for commit",
      [
        use(add, "update what will be committed"),
        use("restore", "discard changes in working directory"),
        ...(state.unstaged.some(({ after }) => after?.dirt) ? [DIRTY_HINT] : []),
      ],
      state.unstaged.map(change),
    ),
    section("Untracked files", [use("add", "include in what will be committed")], state.untracked.map(name)),
    section("Ignored files", [use("add -f", "include in what will be committed")], state.ignored.map(name)),
    closingLine(repo, state),
  ].join("");
}

export async function status(repo: Repository, args: Bytes[]): Promise<void> {
  const { options, operands } = parseOptions({ name: "git status", args }, OPTIONS);
  const { porcelain, zero = false } = options;
  if (porcelain && !/^v?1$/.test(porcelain)) refuse(`git status: --porcelain=${porcelain}`, "Use --porcelain.");
  // Git ignores these settings in its formats for programs.
  if (porcelain === undefined && (!zero || options.short)) {
    if (repo.folder) repo.refuseSettings("status.relativepaths");
    if (!zero && !options.long && repo.isOn("status.short")) options.short = true;
    if (!zero && repo.isOn("status.branch")) options.branch = true;
  }
  repo.refuseSettings("status.renamelimit");
  const renamesKey = repo.setting("status.renames") === undefined ? "diff.renames" : "status.renames";
  const mode = (options.untracked ?? repo.facts.config.get("status.showuntrackedfiles") ?? "normal") || "all";
  if (!["no", "normal", "all"].includes(mode)) fatal(`Invalid untracked files mode '${mode}'`);
  const paths = pathspec(repo, operands);
  const stages = Map.groupBy(
    repo.call("index", true).filter(({ path }) => paths.matches(path)),
    ({ path }) => path,
  );
  const conflicts = new Map(
    Array.from(stages, ([path, entries]) => [path, CONFLICTS[entries.map(({ stage }) => stage).join("")] ?? "UU"]),
  );
  const between = (from: string, to: string): Pair[] =>
    pairsBetween(
      repo,
      from,
      to,
      paths,
      options.noRenames ? undefined : renameShare(repo, renamesKey),
      ignoringForStatus(repo, mode !== "no"),
    );
  const state: State = {
    staged: between(repo.head ?? NOTHING, INDEX),
    unstaged: between(INDEX, WORK),
    conflicts,
    showsUntracked: mode !== "no",
    ...(mode === "no"
      ? { untracked: [], ignored: [] }
      : otherFiles(repo, paths, { collapse: mode === "normal", withIgnored: options.ignored })),
  };
  if (!options.short && porcelain === undefined && !zero) return repo.print(longText(repo, state));
  const name = (path: Bytes): Bytes =>
    zero ? path : repo.quote(porcelain === undefined ? repo.relative(path) : path, true);
  const lines = [
    ...(options.branch ? [branchLine(repo)] : []),
    ...shortLines(state, name, zero, porcelain !== undefined || (zero && !options.short)),
  ];
  await repo.print(lines.map((line) => line + (zero ? "\0" : "\n")).join(""));
}
