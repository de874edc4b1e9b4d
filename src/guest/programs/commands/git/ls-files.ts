import { INDEX, WORK } from "../../../../protocol/git-calls.ts";
import { host } from "../../../kernel.ts";
import { type Bytes, parseOptions, refuse } from "../../system.ts";
import { pathspec } from "./pathspec.ts";
import type { Repository } from "./repository.ts";
import { octal } from "./stat.ts";
import { differences, otherFiles } from "./worktree.ts";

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
  const paths = pathspec(
    repo,
    operands.every((text) => /^:(?:[!^]|\(exclude)/.test(text)) ? [".", ...operands] : operands,
  );
  const listed: [label: string, path: Bytes][] = [];
  if (others) {
    const found = otherFiles(repo, paths, { withIgnored: ignored, useRules: standard ?? false });
    for (const path of found[ignored ? "ignored" : "untracked"]) listed.push(["", path]);
  }
  const changed = new Map(
    (modified || deleted ? differences(repo, INDEX, WORK, paths) : []).map(({ path, after }) => [path, after]),
  );
  const showsAll = options.cached || options.stage || unmerged || !(others || modified || deleted);
  for (const { path, mode, id, stage } of host("git", "index", unmerged ?? false)) {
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
