import { INDEX, MODE, NOTHING, type Version, WORK } from "../../../../protocol/git-calls.ts";
import { type Bytes, parseOptions, refuse } from "../../system.ts";
import { differences } from "./differences.ts";
import { isWithin, pathspec } from "./pathspec.ts";
import { fatal, type Repository } from "./repository.ts";
import { commitNamed } from "./revisions.ts";
import { octal } from "./stat.ts";
import { otherFiles } from "./worktree.ts";

const OPTIONS = {
  cached: "-c --cached",
  others: "-o --others",
  modified: "-m --modified",
  deleted: "-d --deleted",
  stage: "-s --stage",
  unmerged: "-u --unmerged",
  ignored: "-i --ignored",
  standard: "--exclude-standard",
  zero: "-z",
  fullName: "--full-name",
  insist: "--error-unmatch",
} as const;

export async function lsFiles(repo: Repository, args: Bytes[]): Promise<number> {
  const { options, operands } = parseOptions({ name: "git ls-files", args }, OPTIONS);
  const { others, modified, deleted, unmerged, ignored, standard } = options;
  if (ignored && (!others || !standard || options.cached)) refuse("git ls-files: -i without -o --exclude-standard");
  const paths = pathspec(repo, operands, ".");
  const listed: [label: string, path: Bytes][] = [];
  if (others) {
    const found = otherFiles(repo, paths, { withIgnored: ignored, useRules: standard ?? false });
    for (const path of found[ignored ? "ignored" : "untracked"]) listed.push(["", path]);
  }
  const changed = new Map(
    (modified || deleted ? differences(repo, INDEX, WORK, paths, () => "dirty") : []).map(({ path, after }) => [
      path,
      after,
    ]),
  );
  const showsAll = options.cached || options.stage || unmerged || !(others || modified || deleted);
  for (const { path, mode, id, stage } of repo.call("index", unmerged ?? false)) {
    if (!paths.matches(path)) continue;
    const label = options.stage || unmerged ? `${octal(mode)} ${id} ${stage}\t` : "";
    for (const applies of [
      showsAll,
      deleted && changed.has(path) && !changed.get(path),
      modified && changed.has(path),
    ]) {
      if (applies) listed.push([label, path]);
    }
  }
  const lines = listed.map(([label, path]) => {
    const name = options.fullName ? path : repo.relative(path);
    return options.zero ? `${label}${name}\0` : `${label}${repo.quote(name)}\n`;
  });
  await repo.print(lines.join(""));
  const unmatched = (options.insist ? operands : []).filter(
    (text) => !listed.map(([, path]) => path).some(pathspec(repo, [text]).matches),
  );
  if (unmatched.length === 0) return 0;
  const errors = unmatched.map((text) => `error: pathspec '${text}' did not match any file(s) known to git\n`);
  await repo.process.stderr.write(`${errors.join("")}Did you forget to 'git add'?\n`);
  return 1;
}

export async function lsTree(repo: Repository, args: Bytes[]): Promise<void> {
  const { options, operands } = parseOptions({ name: "git ls-tree", args }, { deep: "-r", namesOnly: "--name-only" });
  const [revision = "", ...given] = operands;
  const commit = commitNamed(repo, revision) ?? fatal(`Not a valid object name ${revision}`);
  const entries = new Map<Bytes, Version | undefined>();
  const tops = (given.length > 0 ? given : ["."]).map((text) => ({
    top: repo.resolvePath(text),
    opens: /(?:^|\/)\.{0,2}$/.test(text),
  }));
  for (const { path, after } of repo.call(
    "differences",
    NOTHING,
    commit,
    tops.map(({ top }) => top),
  )) {
    for (const { top, opens } of tops.filter((each) => isWithin(path, each.top))) {
      const end = options.deep ? -1 : path.indexOf("/", top.length + Number(opens));
      const name = end < 0 ? path : path.slice(0, end);
      if (!entries.has(name)) entries.set(name, end < 0 ? after : repo.call("find", commit, name));
    }
  }
  const lines = Array.from(entries, ([path, { mode = 0, id = "" } = {}]) => {
    const type = mode === MODE.tree ? "tree" : mode === MODE.submodule ? "commit" : "blob";
    return `${options.namesOnly ? "" : `${octal(mode)} ${type} ${id}\t`}${repo.quote(repo.relative(path))}\n`;
  });
  await repo.print(lines.join(""));
}
