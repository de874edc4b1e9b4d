import { DIRECTORY, SYMLINK } from "../../../protocol/file-calls.ts";
import {
  type Bytes,
  compareBytes,
  escapeUnprintable,
  isSameFile,
  joinPath,
  type Process,
  parseOptions,
  patternMatcher,
  quote,
  quoteIfNeeded,
  refuse,
  type Stat,
} from "../system.ts";
import { details, inColumns, type Options, sizeText, timeOf, withCommas } from "./ls/layout.ts";
import { OPTIONS } from "./ls/options.ts";
import { markOf } from "./shared/file-types.ts";
import { attempt, isColorless, joinLines, lastOf, valuesOf } from "./shared/operands.ts";
import { diskBytes, parseSize } from "./shared/sizes.ts";
import { compareVersions } from "./shared/versions.ts";

interface Entry {
  name: Bytes;
  path: Bytes;
  /** Holds only the type when no option needs more. */
  stat: Stat;
}

const SERIOUS = 2;

const extensionOf = (name: Bytes): Bytes => /\.[^.]*$/.exec(name)?.[0] ?? "";

const ORDERS: Record<string, (a: Entry, b: Entry, options: Options) => number> = {
  name: () => 0,
  size: (a, b) => b.stat.size - a.stat.size,
  time: (a, b, options) => timeOf(b.stat, options) - timeOf(a.stat, options),
  version: (a, b) => compareVersions(a.name, b.name),
  extension: (a, b) => compareBytes(extensionOf(a.name), extensionOf(b.name)),
};

export async function ls(process: Process): Promise<void> {
  const { options, given, operands } = parseOptions(process, OPTIONS, { usageStatus: SERIOUS });
  const { files, stdout, env } = process;
  if (!isColorless(options.color ?? "never")) refuse("ls: output in colour");
  const shape = lastOf(given, "long", "noOwner", "longNoGroup", "numeric", "fullTime", "columns", "across", "commas");
  const isLong = shape !== undefined && !["columns", "across", "commas"].includes(shape);
  const sortedBy =
    lastOf(given, "size", "time", "none", "version", "extension", "sort") ??
    ((options.atime || options.ctime) && !isLong ? "time" : "name");
  const sorting = sortedBy === "sort" ? `${options.sort}` : sortedBy;
  const order = sorting === "none" ? undefined : (ORDERS[sorting] ?? refuse(`ls: sorting by ${sorting}`));
  const needsStat = isLong || options.inode || options.blocks || options.classify || /size|time/.test(sorting);
  const hidden = lastOf(given, "all", "almostAll");
  const ignored = [
    ...valuesOf(given, "ignore"),
    ...(hidden ? [] : [".*", ...valuesOf(given, "hide")]),
    ...(options.noBackups ? ["*~", ".*~"] : []),
  ];
  const matchers = ignored.map((pattern) => ({ isDotted: pattern[0] === ".", matches: patternMatcher(pattern) }));
  const isShown = (name: Bytes): boolean =>
    !matchers.some(({ isDotted, matches }) => isDotted === (name[0] === ".") && matches(name));
  const width = parseSize(options.width ?? (env.get("COLUMNS") || "80"), "invalid line width") || Infinity;
  const leadsToFolder = ({ stat, path }: Entry): boolean =>
    stat.type === DIRECTORY || (stat.type === SYMLINK && files.isDirectory(path));
  const spell = (name: Bytes): Bytes =>
    options.quoted ? `"${escapeUnprintable(name.replace(/["\\]/g, "\\$&"))}"` : name;
  const mark = (stat: Stat | undefined): string =>
    stat && (options.classify || (options.slash && stat.type === DIRECTORY)) ? markOf(stat) : "";
  let gap = "";

  function sorted(entries: Entry[]): Entry[] {
    if (!order) return entries;
    entries.sort((a, b) => (order(a, b, options) || compareBytes(a.name, b.name)) * (options.reverse ? -1 : 1));
    return options.foldersFirst
      ? [...entries.filter(leadsToFolder), ...entries.filter((entry) => !leadsToFolder(entry))]
      : entries;
  }

  function label({ name, path, stat }: Entry): Bytes {
    if (!isLong || stat.type !== SYMLINK) return spell(name) + mark(stat);
    return `${spell(name)} -> ${spell(files.readlink(path))}${options.classify ? mark(files.find(path)) : ""}`;
  }

  /** The `others` are not printed, but the columns leave room for them. */
  function render(entries: Entry[], others: Entry[] = []): Bytes {
    const hasDetails = isLong || options.inode || options.blocks;
    const starts = hasDetails
      ? details(
          [...entries, ...others].map(({ stat }) => stat),
          options,
          isLong,
          env.get("TZ"),
        )
      : [];
    const lines = entries.map((entry, index) => (starts[index] ?? "") + label(entry));
    if (isLong || !shape || lines.length === 0 || lastOf(given, shape, "single") === "single") return joinLines(lines);
    return shape === "commas" ? withCommas(lines, width) : inColumns(lines, width, shape === "across");
  }

  async function listFolder({ path: folder, stat: own }: Entry, above: Stat[]): Promise<void> {
    if (options.follow && above.some((each) => isSameFile(each, own))) {
      return process.fail(`${quoteIfNeeded(folder)}: not listing already-listed directory`, SERIOUS);
    }
    const listing = attempt(
      process,
      `cannot open directory ${quote(folder)}`,
      () => files.list(folder),
      above.length > 0 ? 1 : SERIOUS,
    );
    if (!listing) return;
    if (hidden === "all") listing.unshift({ name: ".", type: DIRECTORY }, { name: "..", type: DIRECTORY });
    const entries = listing
      .filter(({ name }) => isShown(name))
      .flatMap(({ name, type }): Entry | [] => {
        const path = joinPath(folder, name);
        if (!needsStat && !(options.follow && options.recursive)) return { name, path, stat: { type } as Stat };
        const stat = attempt(process, `cannot access ${quote(path)}`, () => files.stat(path, options.follow === true));
        return stat ? { name, path, stat } : [];
      });
    const title = options.recursive || operands.length > 1 ? `${gap}${spell(folder)}:\n` : "";
    const total =
      isLong || options.blocks
        ? `total ${sizeText(
            entries.reduce((sum, { stat }) => sum + diskBytes(stat), 0),
            options,
            1024,
          )}\n`
        : "";
    const shown = sorted(entries);
    gap = "\n";
    await stdout.write(title + total + render(shown));
    for (const entry of options.recursive ? shown : []) {
      if (entry.stat.type === DIRECTORY && entry.name !== "." && entry.name !== "..")
        await listFolder(entry, [...above, own]);
    }
  }

  const named = (operands.length > 0 ? operands : ["."]).flatMap((path): Entry | [] => {
    const follow =
      options.follow ||
      options.followOperands ||
      (!isLong && !options.itself && !options.classify && files.isDirectory(path));
    const stat = attempt(process, `cannot access ${quote(path)}`, () => files.stat(path, follow), SERIOUS);
    return stat ? { name: path, path, stat } : [];
  });
  const { folders = [], others = [] } = Object.groupBy(sorted(named), ({ stat }) =>
    stat.type === DIRECTORY && !options.itself ? "folders" : "others",
  );
  await stdout.write(render(others, folders));
  if (others.length > 0) gap = "\n";
  for (const folder of folders) await listFolder(folder, []);
}
