import { INDEX, NOTHING, type Side, WORK } from "../../../../protocol/git-calls.ts";
import { type Bytes, parseOptions, refuse } from "../../system.ts";
import { mergeBases } from "./history.ts";
import { pathspec } from "./pathspec.ts";
import { DIFF_OPTIONS, Report } from "./report.ts";
import { fatal, type Repository } from "./repository.ts";
import { rangeNamed, sortOperands, splitAtDashes } from "./revisions.ts";

const OPTIONS = {
  ...DIFF_OPTIONS,
  cached: "--cached --staged",
  exitCode: "--exit-code",
  quiet: "--quiet",
  mergeBase: "--merge-base",
} as const;
/** Git knows this tree without having it. */
const EMPTY_TREE = "4b825dc642cb6eb9a060e54bf8d69288fbee4904";
const MNEMONICS: Record<Side, Bytes> = { [INDEX]: "i/", [WORK]: "w/" };

function sidesNamed(repo: Repository, text: Bytes): Side[] | undefined {
  if (text === EMPTY_TREE) return [NOTHING];
  const range = rangeNamed(repo, text);
  if (!range || !text.includes("...")) return range && [...range.stops, ...range.tips];
  return [range.stops[0] ?? fatal(`${text}: no merge base`), range.tips[1] as string];
}

export async function diff(repo: Repository, args: Bytes[]): Promise<number> {
  const [before, after] = splitAtDashes(args);
  const { options, operands } = parseOptions({ name: "git diff", args: before }, OPTIONS, { usageStatus: 129 });
  const [revisions, given] = sortOperands(repo, operands, after, (text) => sidesNamed(repo, text));
  const sides = revisions.flat();
  if (sides.length > (options.cached ? 1 : 2)) refuse("git diff: a combined diff", "Compare two commits at a time.");
  let [from = options.cached ? (repo.head ?? NOTHING) : INDEX, to = options.cached ? INDEX : WORK] = sides;
  if (options.mergeBase)
    from = mergeBases(repo, from, sides[1] ?? repo.head ?? from)[0] ?? fatal("no merge base found");
  const paths = pathspec(repo, given);
  if ([from, to].includes(INDEX) && repo.call("index", true).some(({ path }) => paths.matches(path))) {
    refuse("git diff: a file with a merge conflict", "Use git status -s, or git diff HEAD.");
  }
  const isMnemonic = repo.isOn("diff.mnemonicprefix") && to in MNEMONICS;
  const report = new Report(
    repo,
    options,
    true,
    isMnemonic ? [MNEMONICS[from] ?? "c/", MNEMONICS[to] ?? "c/"] : undefined,
  );
  const pairs = report.pairs(from, to, paths);
  let hasFaults = false;
  for (const text of options.quiet ? [] : report.text(pairs)) {
    hasFaults ||= Boolean(options.check && text);
    await repo.print(text);
  }
  return (hasFaults ? 2 : 0) + ((options.quiet || options.exitCode) && report.matters(pairs) ? 1 : 0);
}
