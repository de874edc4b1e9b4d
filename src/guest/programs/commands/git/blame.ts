import { INDEX, NO_ID, WORK } from "../../../../protocol/git-calls.ts";
import { linesOf } from "../../../../util/lines.ts";
import { plural } from "../../../../util/words.ts";
import { type Bytes, characters, parseOptions, refuse } from "../../system.ts";
import { runs } from "../diff/formats.ts";
import { valuesOf } from "../shared/operands.ts";
import { formatDate } from "./dates.ts";
import { DateQueue } from "./history.ts";
import { diffLines } from "./lines.ts";
import { mailmap, subjectOf } from "./pretty.ts";
import { type Commit, fatal, type Repository } from "./repository.ts";
import { commitNamed } from "./revisions.ts";
import { changeOfFile } from "./selection.ts";
import { contentOf, isStaged, refuseDriver } from "./worktree.ts";

const OPTIONS = {
  range: "-L=",
  ignoreSpace: "-w",
  brief: "-s",
  email: "-e --show-email",
  long: "-l",
  name: "-f --show-name",
  number: "-n --show-number",
  root: "--root",
  date: "--date=",
  porcelain: "-p --porcelain",
  everyLine: "--line-porcelain",
} as const;

/** A line of the final file, and the oldest version that it has been traced to. */
interface Line {
  final: number;
  at: number;
  commit: Commit;
  path: Bytes;
  previous?: Source;
}

type Source = { id: string; path: Bytes };

const sideOf = (id: string): string => (id === NO_ID ? WORK : id);

function sourceIn(
  repo: Repository,
  parent: string,
  commit: Commit,
  path: Bytes,
): (Source & { isSame: boolean }) | undefined {
  const isWork = commit.id === NO_ID;
  const [pair] = changeOfFile(repo, parent, isWork ? INDEX : commit.id, path);
  if (pair && !pair.before) return undefined;
  return { id: parent, path: pair?.before?.path ?? path, isSame: !isWork && pair?.before?.id === pair?.after?.id };
}

/** Hands each line to the first parent that has it too, until none does. */
function trace(repo: Repository, start: Commit, lines: Line[], keyOf?: (line: Bytes) => Bytes): void {
  const queue = new DateQueue();
  const suspects = new Map<Commit, Line[]>([[start, lines]]);
  const read = ({ id, path }: Source): Bytes[] => linesOf(contentOf(repo, sideOf(id), path, true) ?? "");
  function hand(line: Line, { id, path }: Source, at: number): void {
    const commit = repo.commit(id);
    Object.assign(line, { commit, path, at, previous: undefined });
    if (!suspects.has(commit)) queue.push(commit);
    suspects.get(commit)?.push(line) ?? suspects.set(commit, [line]);
  }
  for (let commit: Commit | undefined = start; commit; commit = queue.pop()) {
    const own = commit;
    const byPath = Map.groupBy(suspects.get(own) ?? [], ({ path }) => path);
    suspects.delete(own);
    for (const [path, held] of byPath) {
      const sources = own.parents.flatMap((parent) => sourceIn(repo, parent, own, path) ?? []);
      const same = sources.find(({ isSame }) => isSame);
      for (const line of held) {
        if (same) hand(line, same, line.at);
        else line.previous = sources[0];
      }
      for (const source of same ? [] : sources) {
        const [old, fresh] = [read(source), read({ id: own.id, path })];
        const oldPlaces = new Map<number, number>();
        for (const [isChanged, [x], [y, end]] of runs([old, fresh], diffLines(old, fresh, keyOf))) {
          for (let n = 0; !isChanged && y + n < end; n++) oldPlaces.set(y + n, x + n);
        }
        for (const line of held)
          if (line.commit === own && oldPlaces.has(line.at)) hand(line, source, oldPlaces.get(line.at) as number);
      }
    }
  }
}

function wantedLines(ranges: Bytes[], path: Bytes, count: number): number[] {
  const spans = ranges.map((range): [number, number] => {
    const [, first, sign, last] =
      /^(\d*)(?:,([-+]?)(\d*))?$/.exec(range) ?? refuse(`git blame: -L ${range}`, "It takes line numbers.");
    const from = Number(first || 1);
    if (from > count) fatal(`file ${path} has only ${plural(count, "line")}`);
    const to = !last ? count : sign ? from + Number(sign + last) - Number(`${sign}1`) : Number(last);
    return [Math.min(from, to), Math.max(from, to)];
  });
  return [...Array(count).keys()].filter(
    (n) => spans.length === 0 || spans.some(([from, to]) => n + 1 >= from && n < to),
  );
}

function uncommitted(head: string, path: Bytes): Commit {
  const nobody = {
    name: "Not Committed Yet",
    email: "not.committed.yet",
    seconds: Math.floor(Date.now() / 1000),
    zone: "+0000",
  };
  return {
    id: NO_ID,
    tree: NO_ID,
    parents: [head],
    author: nobody,
    committer: nobody,
    message: `Version of ${path} from ${path}`,
  };
}

export async function blame(repo: Repository, args: Bytes[]): Promise<void> {
  const { options, operands, given } = parseOptions({ name: "git blame", args }, OPTIONS);
  const [file = fatal("blame needs a file"), revision, extra] = operands.toReversed();
  if (extra !== undefined || revision?.includes("..")) refuse("git blame: a range of commits");
  const path = repo.resolvePath(file);
  const id =
    revision === undefined
      ? (repo.head ?? fatal("no such ref: HEAD"))
      : (commitNamed(repo, revision) ?? fatal(`bad revision '${revision}'`));
  repo.refuseSettings("blame.ignorerevsfile", "blame.blankboundary", "i18n.logoutputencoding", "i18n.commitencoding");
  refuseDriver(repo, path, "textconv");
  options.date ??= repo.setting("blame.date");
  if (repo.isOn("blame.showemail")) options.email = true;
  if (repo.isOn("blame.showroot")) options.root = true;
  const isKnown = repo.call("find", id, path) || (revision === undefined && isStaged(repo, path));
  if (!isKnown)
    fatal(revision === undefined ? `no such path '${path}' in HEAD` : `no such path ${path} in ${revision}`);
  const start = revision === undefined ? uncommitted(id, path) : repo.commit(id);
  const text = linesOf(
    contentOf(repo, sideOf(start.id), path, true) ?? fatal(`Cannot lstat '${path}': No such file or directory`),
  );
  const lines = wantedLines(valuesOf(given, "range"), path, text.length).map(
    (final): Line => ({ final, at: final, commit: start, path }),
  );
  trace(repo, start, lines, options.ignoreSpace && ((line) => line.replace(/[ \t\r\n]+/g, "")));

  const person = mailmap(repo);
  const isBoundary = ({ parents }: Commit): boolean => parents.length === 0 && !options.root;
  const contentAt = ({ final }: Line): Bytes => (text[final] as Bytes).replace(/\n?$/, "\n");
  if (options.porcelain || options.everyLine) {
    const described = new Set<Commit>();
    const continues = (n: number): boolean => {
      const [above, line] = [lines[n - 1], lines[n]];
      return (
        above !== undefined &&
        above.commit === line?.commit &&
        above.at + 1 === line.at &&
        above.final + 1 === line.final
      );
    };
    for (const [n, line] of lines.entries()) {
      const { commit, previous } = line;
      let size = 1;
      while (!continues(n) && continues(n + size)) size++;
      let record = `${commit.id} ${line.at + 1} ${line.final + 1}${continues(n) ? "" : ` ${size}`}\n`;
      if (options.everyLine || !described.has(commit)) {
        for (const role of ["author", "committer"] as const) {
          const { name, email, seconds, zone } = person(commit[role]);
          record += `${role} ${name}\n${role}-mail <${email}>\n${role}-time ${seconds}\n${role}-tz ${zone}\n`;
        }
        record += `summary ${subjectOf(commit)}\n${isBoundary(commit) ? "boundary\n" : ""}`;
        record += `${previous ? `previous ${previous.id} ${repo.quote(previous.path)}\n` : ""}filename ${repo.quote(line.path)}\n`;
      }
      described.add(commit);
      await repo.print(`${record}\t${contentAt(line)}`);
    }
    return;
  }

  function column(cell: (line: Line) => Bytes, isNumber = false): (line: Line) => Bytes {
    const width = lines.reduce((most, line) => Math.max(most, characters(cell(line)).length), 0);
    return (line) =>
      isNumber ? cell(line).padStart(width) : cell(line) + " ".repeat(width - characters(cell(line)).length);
  }
  const ids = [...new Set(lines.map(({ commit }) => commit.id))];
  const idWidth = options.long ? 40 : 1 + ids.reduce((most, each) => Math.max(most, repo.abbreviate(each).length), 0);
  const who = column(({ commit }) => (options.email ? `<${person(commit.author).email}>` : person(commit.author).name));
  const when = column(({ commit }) =>
    formatDate(repo, commit.author, options.date ?? "iso").padEnd(options.date === "relative" ? 22 : 0),
  );
  const columns = [
    ({ commit }: Line) => ((isBoundary(commit) ? "^" : "") + commit.id).slice(0, idWidth),
    (options.name || lines.some((line) => line.path !== path)) && column((line) => line.path),
    options.number && column(({ at }) => String(at + 1), true),
    !options.brief && ((line: Line) => `(${who(line)} ${when(line)}`),
    column(({ final }) => String(final + 1), true),
  ].filter((each) => typeof each === "function");
  await repo.print(lines.map((line) => `${columns.map((cell) => cell(line)).join(" ")}) ${contentAt(line)}`).join(""));
}
