import { MODE, WORK } from "../../../../protocol/git-calls.ts";
import { type Bytes, parseOptions, refuse, splitLines, toText } from "../../system.ts";
import { valuesOf } from "../shared/operands.ts";
import { pathspec } from "./pathspec.ts";
import { regexOf, usualSyntax } from "./report.ts";
import { fatal, type Repository } from "./repository.ts";
import { resolve, sortOperands, splitAtDashes } from "./revisions.ts";
import { isBinary } from "./worktree.ts";

const OPTIONS = {
  pattern: "-e=",
  number: "-n --line-number",
  ignoreCase: "-i --ignore-case",
  word: "-w --word-regexp",
  invert: "-v --invert-match",
  names: "-l --files-with-matches --name-only",
  count: "-c --count",
  quiet: "-q --quiet",
  noName: "-h",
  noBinary: "-I",
  extended: "-E --extended-regexp",
  fixed: "-F --fixed-strings",
  perl: "-P --perl-regexp",
  idle: "--no-color",
} as const;

/** Searches the tracked files as the run sees them, and passes over those that the actor may not read. */
export async function grep(repo: Repository, args: Bytes[]): Promise<number> {
  const [before, after] = splitAtDashes(args);
  const { options, operands, given } = parseOptions({ name: "git grep", args: before }, OPTIONS);
  const patterns =
    options.pattern === undefined
      ? [operands.shift() ?? after?.shift() ?? fatal("no pattern given")]
      : valuesOf(given, "pattern");
  const [revisions, named] = sortOperands(repo, operands, after, (text) => resolve(repo, text));
  if (revisions.length > 0) refuse("git grep in a commit", "Use git log -G, or git show COMMIT:PATH.");
  const syntax = options.perl ? "perl" : options.fixed ? "fixed" : options.extended ? "extended" : usualSyntax(repo);
  const isNumbered = options.number || repo.isOn("grep.linenumber");
  repo.refuseSettings("grep.column", ...(repo.folder ? ["grep.fullname"] : []));
  const regex = regexOf(patterns, { syntax, ignoreCase: options.ignoreCase, whole: options.word && "word" });
  const paths = pathspec(repo, named, ".");
  const entries = repo.call("index", false);
  if (entries.some(({ mode }) => mode === MODE.submodule)) repo.refuseSettings("submodule.recurse");
  const files = entries.filter(({ path, mode }) => mode >> 12 === MODE.file >> 12 && paths.matches(path));
  let status = 1;
  for (const path of new Set(files.map((file) => file.path))) {
    const bytes = repo.call("content", WORK, path, false) ?? "";
    const name = repo.quote(repo.relative(path));
    const start = options.noName ? "" : `${name}:`;
    const found = splitLines(bytes).flatMap((line, n) =>
      regex.test(toText(line)) === Boolean(options.invert) ? [] : `${start}${isNumbered ? `${n + 1}:` : ""}${line}\n`,
    );
    if (found.length === 0 || (options.noBinary && isBinary(repo, path, bytes))) continue;
    if (options.quiet) return 0;
    status = 0;
    if (options.names || options.count) await repo.print(options.names ? `${name}\n` : `${start}${found.length}\n`);
    else await repo.print(isBinary(repo, path, bytes) ? `Binary file ${name} matches\n` : found.join(""));
  }
  return status;
}
