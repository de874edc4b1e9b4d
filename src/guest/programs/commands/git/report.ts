import { NO_ID, type Side, WORK } from "../../../../protocol/git-calls.ts";
import { type Bytes, changeCase, type Parsed, refuse, toText } from "../../system.ts";
import { compile, type Regex, type RegexOptions } from "../regex.ts";
import { type Pair, pairsBetween, renameShare, textOf } from "./pairs.ts";
import { compare, faultsOf, type PatchStyle, patchOf, tallyOf } from "./patch.ts";
import type { Pathspec } from "./pathspec.ts";
import { fatal, type Repository } from "./repository.ts";
import { octal, shortStat, statTable, summaryOf } from "./stat.ts";
import { refuseDriver } from "./worktree.ts";

export const DIFF_OPTIONS = {
  patch: "-p -u --patch",
  noPatch: "-s --no-patch",
  context: "-U --unified=",
  stat: "--stat=?",
  numstat: "--numstat",
  shortstat: "--shortstat",
  summary: "--summary",
  raw: "--raw",
  nameOnly: "--name-only",
  nameStatus: "--name-status",
  check: "--check",
  filter: "--diff-filter=",
  renames: "-M --find-renames=?",
  noRenames: "--no-renames",
  zero: "-z",
  allSpace: "-w --ignore-all-space",
  spaceChange: "-b --ignore-space-change",
  spaceAtEnd: "--ignore-space-at-eol",
  returnAtEnd: "--ignore-cr-at-eol",
  text: "-a --text",
  noPrefix: "--no-prefix",
  oldPrefix: "--src-prefix=",
  newPrefix: "--dst-prefix=",
  fullIndex: "--full-index",
  abbrev: "--abbrev=",
  string: "-S=",
  regex: "-G=",
  color: "--color=?",
  idle: "--no-color",
  noExternal: "--no-ext-diff",
  noTextconv: "--no-textconv",
} as const;

export function regexOf(patterns: Bytes[], options: RegexOptions): Regex {
  return compile(patterns.map(toText), options, (message) => fatal(`invalid regex: ${message}`));
}

/** The syntax of a pattern when no option chooses one. */
export function usualSyntax(repo: Repository): "basic" | "extended" | "fixed" | "perl" {
  const type = repo.setting("grep.patterntype");
  if (type === "basic" || type === "extended" || type === "fixed" || type === "perl") return type;
  return repo.isOn("grep.extendedregexp") ? "extended" : "basic";
}

type ReportOptions = Parsed<typeof DIFF_OPTIONS>["options"] & { ignoreCase?: boolean };

/** How `diff`, `log` and `show` choose changes and print them. */
export class Report {
  /** It has something to print for a change. */
  readonly isShown: boolean;
  /** It leaves some changes out. */
  readonly isChoosy: boolean;
  readonly hasStatAndPatch: boolean;
  readonly #repo: Repository;
  readonly #options: ReportOptions;
  readonly #style: PatchStyle;
  readonly hasPatch: boolean;
  readonly #regex: Regex | undefined;

  constructor(
    repo: Repository,
    options: ReportOptions,
    isPatchByDefault: boolean,
    usualPrefixes: [Bytes, Bytes] = ["a/", "b/"],
  ) {
    this.#repo = repo;
    this.#options = options;
    const { stat, numstat, shortstat, summary, raw, nameOnly, nameStatus, check, context } = options;
    if (options.color === "" || options.color === "always") refuse("git: colour");
    if (!/^\d*$/.test(stat ?? "")) refuse(`git: --stat=${stat}`, "It takes only a width.");
    if (!/^\d+$/.test(context ?? "3")) fatal("--unified expects a numerical value");
    const hasOther = stat !== undefined || numstat || shortstat || summary || raw;
    const isExclusive = nameOnly || nameStatus || check;
    this.hasPatch = !isExclusive && Boolean(options.patch || context || (isPatchByDefault && !hasOther));
    this.isShown = !options.noPatch && Boolean(this.hasPatch || hasOther || isExclusive);
    this.hasStatAndPatch = this.hasPatch && stat !== undefined;
    this.isChoosy = [options.filter, options.string, options.regex].some((value) => value !== undefined);
    this.#regex =
      options.regex === undefined
        ? undefined
        : regexOf([options.regex], { syntax: "extended", ignoreCase: options.ignoreCase });
    const { allSpace, spaceChange, spaceAtEnd, returnAtEnd } = options;
    const ignored = allSpace
      ? /[ \t\r\n]+/g
      : spaceChange || spaceAtEnd
        ? /(?<![ \t\r\n])[ \t\r\n]+$/
        : returnAtEnd && /\r?\n$/;
    const prefixes: [Bytes, Bytes] = repo.isOn("diff.noprefix") ? ["", ""] : usualPrefixes;
    this.#style = {
      context: Number(context ?? repo.setting("diff.context") ?? 3),
      prefixes: options.noPrefix ? ["", ""] : [options.oldPrefix ?? prefixes[0], options.newPrefix ?? prefixes[1]],
      asText: options.text ?? false,
      idLength: options.fullIndex ? 40 : Number(options.abbrev) || undefined,
      keyOf: ignored && ((line) => (spaceChange ? line.replace(/[ \t\r]+/g, " ") : line).replace(ignored, "")),
    };
  }

  pairs(from: Side, to: Side, paths: Pathspec): Pair[] {
    const { renames, noRenames } = this.#options;
    const given = renames?.endsWith("%") ? Number.parseFloat(renames) / 100 : Number(`0.${renames || 5}`);
    const share = noRenames ? undefined : renames === undefined ? renameShare(this.#repo) : given;
    return this.choose(pairsBetween(this.#repo, from, to, paths, share));
  }

  /** A withheld file matches no search. */
  choose(pairs: Pair[]): Pair[] {
    const { filter = "", string, ignoreCase } = this.#options;
    const fold = (bytes: Bytes): string => (ignoreCase ? changeCase(toText(bytes), false) : bytes);
    if (this.#repo.folder) this.#repo.refuseSettings("diff.relative");
    return pairs.filter((pair) => {
      if (filter.includes(pair.status.toLowerCase()) || (/[A-Z]/.test(filter) && !filter.includes(pair.status)))
        return false;
      if ((string !== undefined || this.#regex) && !this.#options.noTextconv)
        refuseDriver(this.#repo, pair.path, "textconv");
      if (string !== undefined) {
        const [old, fresh] = [pair.before, pair.after].map((file) => {
          const text = textOf(this.#repo, file);
          return text === undefined ? text : fold(text).split(fold(string)).length;
        });
        return old !== undefined && fresh !== undefined && old !== fresh;
      }
      if (!this.#regex) return true;
      const { texts, changes } = compare(this.#repo, pair, this.#style);
      const lines = changes.flatMap(([removed, added]) => [...texts[0].slice(...removed), ...texts[1].slice(...added)]);
      return lines.some((line) => this.#regex?.test(toText(line.replace(/\n$/, ""))));
    });
  }

  /** Whether anything differs but what the options ignore. */
  matters(pairs: Pair[]): boolean {
    return pairs.some((pair) => !this.#style.keyOf || patchOf(this.#repo, pair, this.#style) !== "");
  }

  *text(pairs: Pair[]): Generator<Bytes> {
    const [repo, options, style] = [this.#repo, this.#options, this.#style];
    if (!this.isShown || pairs.length === 0) return;
    this.#refuseSettings(pairs);
    const { nameOnly, nameStatus, raw, stat, numstat, shortstat, zero } = options;
    if (options.check) return yield* pairs.map((pair) => faultsOf(pair.path, compare(repo, pair, style)));
    let text = nameOnly || nameStatus || raw ? pairs.map((pair) => this.#nameLine(pair)).join("") : "";
    if (nameOnly || nameStatus) return yield text;
    if (stat !== undefined || numstat || shortstat) {
      const counted = pairs.flatMap((pair) => {
        const tally = tallyOf(repo, pair, compare(repo, pair, style));
        const isIdle =
          tally.kind === "text" &&
          tally.added + tally.removed === 0 &&
          pair.status === "M" &&
          !pair.after?.dirt &&
          pair.before?.mode === pair.after?.mode;
        return isIdle ? [] : { ...tally, pair };
      });
      for (const { kind, added, removed, name, pair } of numstat ? counted : []) {
        const rawName = pair.status === "R" ? `\0${pair.before?.path}\0${pair.path}\0` : `${pair.path}\0`;
        text += `${kind === "text" ? `${added}\t${removed}` : "-\t-"}\t${zero ? rawName : `${name}\n`}`;
      }
      const columns = Number(stat) || Number(repo.process.env.get("COLUMNS")) || 80;
      if (stat !== undefined && counted.length > 0) text += statTable(counted, columns);
      if (shortstat && counted.length > 0) text += shortStat(counted);
    }
    if (options.summary) text += pairs.map((pair) => summaryOf(repo, pair)).join("");
    yield text && this.hasPatch ? `${text}${zero ? "\0" : "\n"}` : text;
    for (const pair of this.hasPatch ? pairs : []) yield patchOf(repo, pair, style);
  }

  #refuseSettings(pairs: Pair[]): void {
    const [repo, { check, noTextconv, noExternal }] = [this.#repo, this.#options];
    if (check) repo.refuseSettings("core.whitespace");
    if (!this.hasPatch) return;
    if (!noExternal) repo.refuseSettings("diff.external");
    for (const { path } of pairs.flatMap(({ before, after }) => [before ?? [], after ?? []].flat())) {
      if (!noTextconv) refuseDriver(repo, path, "textconv");
      if (!noExternal) refuseDriver(repo, path, "command");
    }
  }

  #nameLine({ status, score, path, before, after }: Pair): Bytes {
    const { nameOnly, nameStatus, zero } = this.#options;
    const names = (status === "R" && before && !nameOnly ? [before.path, path] : [path]).map((name) =>
      zero ? name : this.#repo.quote(name),
    );
    let label = status + (score === undefined ? "" : String(score).padStart(3, "0"));
    if (!nameOnly && !nameStatus) {
      const ids = [before, after].map((file) =>
        this.#repo.abbreviate(!file || (file.side === WORK && !file.isHashed) ? NO_ID : file.id, this.#style.idLength),
      );
      label = `:${octal(before?.mode)} ${octal(after?.mode)} ${ids.join(" ")} ${label}`;
    }
    return (nameOnly ? names : [label, ...names]).join(zero ? "\0" : "\t") + (zero ? "\0" : "\n");
  }
}
