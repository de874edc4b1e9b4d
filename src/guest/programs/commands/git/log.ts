import { isOff, NOTHING } from "../../../../protocol/git-calls.ts";
import { type Bytes, parseOptions, refuse } from "../../system.ts";
import { countOnlyIn } from "./history.ts";
import { formatNote, noteOn } from "./notes.ts";
import type { Pair } from "./pairs.ts";
import { pathspec } from "./pathspec.ts";
import { contentNamed } from "./plumbing.ts";
import { Pretty } from "./pretty.ts";
import { Report, usualSyntax } from "./report.ts";
import { type Commit, fatal, type Repository, shortRef, signatureIn, splitObject } from "./repository.ts";
import { type Named, type Range, rangeNamed, resolve, sortOperands, splitAtDashes, splitRange } from "./revisions.ts";
import { changeOfFile, commitFilter, commitsIn, LOG_OPTIONS, type LogOptions } from "./selection.ts";

interface Entry {
  commit: Commit;
  pairs: Pair[];
  from?: string;
  /** A merge that `show` compares with all its parents at once. */
  isCombined?: boolean;
}

const isFormat = ([name]: LogOptions["given"][number]): boolean => ["oneline", "pretty", "format"].includes(name);

function parse(name: string, args: Bytes[]): [LogOptions, Bytes[] | undefined] {
  const [before, after] = splitAtDashes(args);
  const parsed = parseOptions({ name: `git ${name}`, args: before }, LOG_OPTIONS, { number: "most", usageStatus: 128 });
  const { count, leftRight, most, skip } = parsed.options;
  if ((count && name !== "rev-list") || (leftRight && !count))
    refuse(`git ${name}: ${leftRight ? "--left-right" : "--count"}`, "Use git rev-list --count.");
  for (const value of [most, skip]) if (!/^-?\d+$/.test(value ?? "0")) fatal(`'${value}': not an integer`);
  return [parsed, after];
}

/** Makes the repository's settings the defaults of `log` and `show`. `rev-list` takes none of them. */
function applySettings(repo: Repository, { options, given }: LogOptions): void {
  repo.refuseSettings("log.mailmap", ...(options.unsigned ? [] : ["log.showsignature"]));
  if (options.eachParent) repo.refuseSettings("log.diffmerges");
  if (!given.some(isFormat)) options.format = repo.setting("format.pretty");
  options.date ??= repo.setting("log.date");
  if (repo.isOn("log.abbrevcommit")) options.abbreviate = true;
  if (options.decorate === undefined && !options.noDecorate) {
    const style = repo.setting("log.decorate") ?? "auto";
    if (style === "full") refuse("git: the setting log.decorate", "Add --decorate.");
    if (style !== "auto" && !isOff(style)) options.decorate = "short";
  }
  if (!options.fixed && !options.extended && (options.grep ?? options.author ?? options.committer) !== undefined) {
    const syntax = usualSyntax(repo);
    if (syntax === "perl") refuse("git log: the setting grep.patterntype", "Add -E or -F.");
    if (syntax !== "basic") options[syntax] = true;
  }
}

const rangesIn = (repo: Repository, { operands }: LogOptions, paths: Bytes[] | undefined): [Range[], Bytes[]] =>
  sortOperands(repo, operands, paths, (text) => rangeNamed(repo, text));

/** Prints commits with their changes, for one command. */
class Log {
  readonly #repo: Repository;
  readonly #parsed: LogOptions;
  readonly #isShow: boolean;
  readonly #showsNotes: boolean;
  readonly pretty: Pretty;
  readonly #report: Report;
  hasPrinted = false;

  constructor(repo: Repository, parsed: LogOptions, isShow: boolean) {
    const { options, given } = parsed;
    const [name, value = options.format ?? ""] = given.findLast(isFormat) ?? [];
    this.#repo = repo;
    this.#parsed = parsed;
    this.#isShow = isShow;
    this.#report = new Report(
      repo,
      { ...options, noPatch: options.noPatch ?? options.quiet, noExternal: true },
      isShow,
    );
    if (options.decorate === "full") refuse("git: --decorate=full");
    this.pretty = new Pretty(repo, {
      format: name === "oneline" ? name : name === "format" ? value : value || "medium",
      date: options.date,
      decorates: !options.noDecorate && (options.decorate === "" || options.decorate === "short"),
      abbreviates: Boolean(options.abbreviate || options.oneline),
      idLength: Number(options.abbrev) || undefined,
    });
    // Any option that chooses a format turns them off, even `--pretty=medium`.
    this.#showsNotes = name === undefined && !options.noNotes;
  }

  select(ranges: Range[], given: Bytes[]): Iterable<Entry> {
    const [repo, { options }] = [this.#repo, this.#parsed];
    const prefixes = [
      options.all && "",
      options.branches && "heads/",
      options.tags && "tags/",
      options.remotes && "remotes/",
    ].filter((each) => each !== undefined);
    const refs = [
      ...prefixes.flatMap((prefix) => repo.refsUnder(`refs/${prefix}`)),
      ...(options.all && repo.head ? ["HEAD"] : []),
    ];
    const named = refs
      .map((name) => repo.peel(repo.ref(name) as string))
      .flatMap(({ id, type }) => (type === "commit" ? id : []));
    const range = {
      tips: [...ranges.flatMap(({ tips }) => tips), ...named],
      stops: ranges.flatMap(({ stops }) => stops),
    };
    if (ranges.length + prefixes.length === 0) {
      range.tips.push(
        repo.head ?? fatal(`your current branch '${shortRef(repo.branch ?? "")}' does not have any commits yet`),
      );
    }
    if (options.follow && given.length !== 1) fatal("--follow requires exactly one pathspec");
    const limited = given.length > 0 && !options.follow ? pathspec(repo, given) : undefined;
    const commits = commitsIn(repo, range, limited, options.firstParent).filter(
      commitFilter(repo, this.#parsed, this.pretty.person, (id) => (this.#showsNotes ? noteOn(repo, id) : undefined)),
    );
    const most = Number(options.most ?? -1);
    const entries = this.entries(commits, given)
      .drop(Math.max(0, Number(options.skip ?? 0)))
      .take(most < 0 ? Infinity : most);
    return options.reverse ? [...entries].reverse() : entries;
  }

  *entries(commits: Iterable<Commit>, given: Bytes[]): Generator<Entry> {
    const [repo, report, { options }] = [this.#repo, this.#report, this.#parsed];
    const paths = pathspec(repo, given);
    let followed = options.follow && repo.resolvePath(given[0] ?? "");
    const needsChange = report.isChoosy || followed !== undefined;
    for (const commit of commits) {
      const { id, parents } = commit;
      const isMerge = parents.length > 1 && !options.firstParent;
      if (!needsChange && !report.isShown) yield { commit, pairs: [] };
      else if (isMerge && !options.eachParent) {
        if (!needsChange) yield this.#isShow ? this.#combined(commit, given) : { commit, pairs: [] };
      } else {
        for (const parent of isMerge ? parents : [parents[0] ?? NOTHING]) {
          if (parent === NOTHING) repo.refuseSettings("log.showroot");
          const own = followed === undefined ? undefined : changeOfFile(repo, parent, id, followed);
          if (own?.[0]?.status === "R") followed = own[0].before?.path;
          const pairs = own ? report.choose(own) : report.pairs(parent, id, paths);
          if (pairs.length > 0 || !(needsChange || isMerge))
            yield { commit, pairs, from: isMerge ? parent : undefined };
        }
      }
    }
  }

  async print(entries: Iterable<Entry>): Promise<void> {
    const [pretty, report, { options }] = [this.pretty, this.#report, this.#parsed];
    const end = options.zero ? "\0" : "\n";
    for (const { commit, pairs, from, isCombined } of options.graph ? this.#inOneLine([...entries]) : entries) {
      const hasChanges = report.isShown && pairs.length > 0;
      let text = pretty.entry(commit, from) + (pretty.isTerminated && !pretty.isEmpty ? end : "");
      const note = this.#showsNotes && !pretty.isCustom ? noteOn(this.#repo, commit.id) : undefined;
      if (note && pretty.isOneLine) refuse("git: a note with the setting format.pretty", "Add --oneline.");
      if (note !== undefined) text += formatNote(this.#repo, note);
      if (isCombined && !pretty.isEmpty) text += "\n";
      else if (hasChanges && !pretty.isOneLine && !pretty.isEmpty) text += report.hasStatAndPatch ? "---\n" : "\n";
      let separator = this.hasPrinted && !pretty.isTerminated ? end : "";
      if (options.graph) {
        if (separator && !pretty.isCustom) separator = "| \n";
        text = `* ${text.replace(/\n(?!$)/g, commit.parents.length > 0 ? "\n| " : "\n  ")}`;
      }
      this.hasPrinted = true;
      await this.#repo.print(separator + text);
      for (const part of report.text(pairs)) await this.#repo.print(part);
    }
  }

  /** The graph of a straight run of commits is a column of stars. */
  #inOneLine(entries: Entry[]): Entry[] {
    const isStraight = entries.every(
      ({ commit }, n) => commit.parents.length < 2 && (n === 0 || entries[n - 1]?.commit.parents[0] === commit.id),
    );
    if (isStraight && !this.#report.isShown) return entries;
    return refuse("git log: --graph with merges, forks, gaps or diffs", "Use --format='%h %p%d %s'.");
  }

  /** Its counts are against the first parent. Its patch has only the files that differ from every parent. */
  #combined(commit: Commit, given: Bytes[]): Entry {
    const { stat, numstat, shortstat, summary } = this.#parsed.options;
    const [first = [], ...others] = commit.parents.map((parent) =>
      this.#report.pairs(parent, commit.id, pathspec(this.#repo, given)),
    );
    if ((stat !== undefined || numstat || shortstat || summary) && !this.#report.hasPatch)
      return { commit, pairs: first, isCombined: true };
    if (
      stat !== undefined ||
      first.some(({ path }) => others.every((pairs) => pairs.some((pair) => pair.path === path)))
    ) {
      refuse("git show: the combined diff of a merge", "Add --first-parent or -m, or use --stat alone.");
    }
    return { commit, pairs: [], isCombined: true };
  }
}

const isOneFile = ({ process, facts, folder }: Repository, path: Bytes): boolean =>
  !/^:|[*?[]/.test(path) && !process.files.isDirectory(`${facts.top}/${folder}/${path}`);

export async function log(repo: Repository, args: Bytes[]): Promise<void> {
  const [parsed, after] = parse("log", args);
  applySettings(repo, parsed);
  const [ranges, paths] = rangesIn(repo, parsed, after);
  if (paths.length === 1 && repo.isOn("log.follow")) {
    if (!isOneFile(repo, paths[0] as Bytes))
      refuse("git log: the setting log.follow, for other than one file,", "Override it with git -c log.follow=false.");
    parsed.options.follow = true;
  }
  const printer = new Log(repo, parsed, false);
  await printer.print(printer.select(ranges, paths));
}

export async function revList(repo: Repository, args: Bytes[]): Promise<void> {
  const [parsed, after] = parse("rev-list", args);
  const { options } = parsed;
  const [ranges, paths] = rangesIn(repo, parsed, after);
  if (ranges.length === 0 && !(options.all || options.branches || options.tags || options.remotes))
    fatal("rev-list needs a commit");
  if (options.format !== undefined || options.pretty !== undefined) refuse("git rev-list: a format", "Use git log.");
  if (options.leftRight) {
    const [left, right] = ranges[0]?.tips ?? [];
    if (!left || !right || args.length > 3) refuse("git rev-list: --left-right with anything but --count A...B");
    return repo.print(`${countOnlyIn(repo, left, right)}\t${countOnlyIn(repo, right, left)}\n`);
  }
  if (!options.oneline) parsed.given.push(["format", options.abbreviate ? "%h" : "%H"]);
  const printer = new Log(repo, parsed, false);
  const entries = printer.select(ranges, paths);
  await (options.count ? repo.print(`${[...entries].length}\n`) : printer.print(entries));
}

function folderListing(repo: Repository, { side, path }: NonNullable<Named["place"]>): Bytes {
  const inside = repo
    .call("differences", NOTHING, side, [path])
    .map((file) => file.path.slice(path ? path.length + 1 : 0));
  return [...new Set(inside.map((name) => name.replace(/\/.*/s, "/")))].map((name) => `${name}\n`).join("");
}

export async function show(repo: Repository, args: Bytes[]): Promise<void> {
  const [parsed, after] = parse("show", args);
  applySettings(repo, parsed);
  const printer = new Log(repo, parsed, true);
  if (parsed.options.most !== undefined || parsed.operands.some((text) => splitRange(text) && rangeNamed(repo, text))) {
    return printer.print(printer.select(...rangesIn(repo, parsed, after)));
  }
  const [texts, paths] = sortOperands(repo, parsed.operands, after, (text) => resolve(repo, text) && text);
  if (texts.length === 0 && !repo.head) printer.select([], paths);
  for (const text of texts.length > 0 ? texts : ["HEAD"]) {
    const named = resolve(repo, text) as Named;
    const object = named.place ? undefined : (repo.call("object", named.id) ?? fatal(`bad object ${text}`));
    const gap = printer.hasPrinted ? "\n" : "";
    if (object?.type === "tag") {
      const [headers, message] = splitObject(object.text);
      const who = printer.pretty.tagger(signatureIn(headers, "tagger"));
      await repo.print(`${gap}tag ${/\ntag (.*)/.exec(headers)?.[1]}\n${who}\n${message}`);
      printer.hasPrinted = true;
    }
    const { id, type } = named.place ? { id: named.id, type: undefined } : repo.peel(named.id);
    if (type === "commit") {
      const commits = [repo.commit(id)];
      await printer.print(
        printer
          .entries(commits, paths)
          .filter(
            ({ pairs, commit }) =>
              paths.length === 0 || pairs.length > 0 || commit.parents.length > 1 || Boolean(parsed.options.noPatch),
          ),
      );
    } else if (named.place?.isFolder) {
      await repo.print(`${gap}tree ${text}\n\n${folderListing(repo, named.place)}`);
      printer.hasPrinted = true;
    } else await repo.print(contentNamed(repo, named));
  }
}
