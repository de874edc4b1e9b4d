import ignore from "ignore";
import { DIRECTORY, SYMLINK } from "../../../protocol/file-calls.ts";
import { plural } from "../../../util/words.ts";
import { type IgnoreFile, isIgnored } from "../gitignore.ts";
import {
  type Bytes,
  compareBytes,
  escapeUnprintable,
  Failure,
  fromText,
  joinPath,
  localeOf,
  type Process,
  parseOptions,
  patternMatcher,
  refuse,
  type Stat,
  toText,
  unlessFailed,
} from "../system.ts";
import { markOf } from "./shared/file-types.ts";
import { describeMode } from "./shared/modes.ts";
import { joinLines, valuesOf } from "./shared/operands.ts";
import { UNITS } from "./shared/sizes.ts";
import { compareVersions } from "./shared/versions.ts";
import { withoutEndSlashes } from "./shared/walk.ts";

const OPTIONS = {
  all: "-a",
  charset: "--charset=",
  folders: "-d",
  foldersFirst: "--dirsfirst",
  fullPath: "-f",
  classify: "-F",
  filesFirst: "--filesfirst",
  gitignore: "--gitignore",
  human: "-h",
  flat: "-i",
  exclude: "-I=",
  ignoreCase: "--ignore-case",
  depth: "-L=",
  noReport: "--noreport",
  mode: "-p",
  include: "-P=",
  prune: "--prune",
  reverse: "-r",
  size: "-s",
  time: "-t",
  version: "-v",
  ignored: "-n",
} as const;

/** Before an entry, before the last entry, and below an entry that is not the last. */
const UTF8_LINES = ["├── ", "└── ", "│\xa0\xa0 "].map(fromText);
const ASCII_LINES = ["|-- ", "`-- ", "|   "];

interface Branch {
  name: Bytes;
  path: Bytes;
  stat: Stat;
  isFolder: boolean;
  /** Absent if the folder could not be opened. */
  children?: Branch[];
}

function roundedSize(bytes: number): string {
  const power = Math.max(0, Math.floor(Math.log2(bytes) / 10));
  const size = bytes / 1024 ** power;
  return (power ? size.toFixed(size >= 10 ? 0 : 1) + UNITS[power - 1] : `${bytes}`).padStart(4);
}

export async function tree(process: Process): Promise<number> {
  const { options, given, operands } = parseOptions(process, OPTIONS);
  const { files } = process;
  const depth = Number(options.depth ?? Infinity);
  if (!(depth >= 1)) throw new Failure("Invalid level, must be greater than 0.");
  if (!/^(ascii|utf-?8)$/i.test(options.charset ?? "ascii")) refuse(`tree: the charset ${options.charset}`);
  const isAscii = options.charset ? /^a/i.test(options.charset) : localeOf(process.env).bytes;
  const [middle, last, through] = options.flat ? ["", "", ""] : isAscii ? ASCII_LINES : UTF8_LINES;
  const [excluded, included] = (["exclude", "include"] as const).map((name) => {
    const patterns = valuesOf(given, name).flatMap((list) => list.split("|"));
    const matchers = patterns.map((pattern) => patternMatcher(pattern, options));
    return (entry: Branch) =>
      matchers.some((matches) => matches(entry.name) || (entry.isFolder && matches(`${entry.name}/`)));
  });
  const [lines, counts]: [Bytes[], [files: number, folders: number]] = [[], [0, 0]];

  function compare(a: Branch, b: Branch): number {
    const kinds = (Number(a.isFolder) - Number(b.isFolder)) * (options.foldersFirst ? -1 : options.filesFirst ? 1 : 0);
    const seconds = options.time ? Math.floor(a.stat.mtimeMs / 1000) - Math.floor(b.stat.mtimeMs / 1000) : 0;
    return (
      kinds ||
      (seconds || (options.version ? compareVersions : compareBytes)(a.name, b.name)) * (options.reverse ? -1 : 1)
    );
  }

  async function read(folder: Bytes, level: number, above: IgnoreFile[]): Promise<Branch[] | undefined> {
    const names = unlessFailed(() => files.list(folder))?.map(({ name }) => name);
    if (!names) return undefined;
    const own =
      options.gitignore && names.includes(".gitignore") && toText(await files.read(joinPath(folder, ".gitignore")));
    const base = toText(joinPath(folder, ""));
    const rules = own ? [{ base, patterns: ignore({ ignorecase: false }).add(own) }, ...above] : above;
    const branches: Branch[] = [];
    for (const name of names.filter((each) => options.all || each[0] !== ".")) {
      const path = joinPath(folder, name);
      const stat = files.stat(path, false);
      const isFolder = stat.type === DIRECTORY || (stat.type === SYMLINK && files.isDirectory(path));
      const branch: Branch = { name, path, stat, isFolder, children: [] };
      if (
        excluded?.(branch) ||
        (!isFolder && (options.folders || (options.include !== undefined && !included?.(branch))))
      )
        continue;
      if (isIgnored(rules, toText(path) + (isFolder ? "/" : ""))) continue;
      if (stat.type === DIRECTORY && level < depth) branch.children = await read(path, level + 1, rules);
      if (!(options.prune && !options.folders && isFolder && branch.children?.length === 0)) branches.push(branch);
    }
    return branches.sort(compare);
  }

  function print({ name, path, stat, children }: Branch, start: Bytes, indent: Bytes): void {
    const size = options.human ? roundedSize(stat.size) : options.size && `${stat.size}`.padStart(11);
    const facts = [options.mode && describeMode(stat), size].filter(Boolean).join(" ");
    const link = stat.type === SYMLINK ? ` -> ${files.readlink(path)}` : "";
    const target = options.classify && !options.folders && (link ? files.find(path) : stat);
    const label = escapeUnprintable((options.fullPath ? path : name) + link) + (target ? markOf(target) : "");
    lines.push(`${start}${facts && `[${facts}]  `}${label}${children ? "" : "  [error opening dir]"}`);
    for (const child of children ?? []) {
      const isLast = child === children?.at(-1);
      counts[child.isFolder ? 1 : 0]++;
      print(child, indent + (isLast ? last : middle), indent + (isLast && through ? "    " : through));
    }
  }

  for (const operand of operands.length > 0 ? operands : ["."]) {
    const path = options.fullPath ? withoutEndSlashes(operand) : operand;
    const [stat, children] = [files.find(path), await read(path, 1, [])];
    if (stat) print({ name: path, path, stat, isFolder: true, children }, "", "");
    else lines.push(`${path}  [error opening dir]`);
    if (!stat) process.status = 2;
    else if (children?.length !== 0) counts[children ? 1 : 0]++;
  }
  const folders = `${counts[1]} director${counts[1] === 1 ? "y" : "ies"}`;
  if (!options.noReport) lines.push("", options.folders ? folders : `${folders}, ${plural(counts[0], "file")}`);
  await process.stdout.write(joinLines(lines));
  return process.status;
}
