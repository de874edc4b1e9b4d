import {
  type Bytes,
  Failure,
  joinPath,
  type Parsed,
  type Process,
  parseOptions,
  patternMatcher,
  refuse,
  splitLines,
} from "../../system.ts";
import { readOperand } from "../shared/operands.ts";
import { FATAL } from "./format.ts";

const OPTIONS = {
  create: "-c --create",
  extract: "-x --extract --get",
  list: "-t --list",
  append: "-r --append",
  file: "-f --file=",
  directory: "-C --directory=",
  gzip: "-z --gzip --gunzip",
  auto: "-a --auto-compress",
  verbose: "-v --verbose",
  exclude: "--exclude=",
  excludeFrom: "-X --exclude-from=",
  excludeVcs: "--exclude-vcs",
  namesFrom: "-T --files-from=",
  nul: "--null",
  strip: "--strip-components=",
  toStdout: "-O --to-stdout",
  wildcards: "--wildcards",
  follow: "-h --dereference",
  flat: "--no-recursion",
  keepOld: "-k --keep-old-files",
  skipOld: "--skip-old-files",
  exactModes: "-p --preserve-permissions --same-permissions",
  touch: "-m --touch",
  removes: "--remove-files",
  numeric: "--numeric-owner",
  sort: "--sort=",
  ignored: "--no-same-owner --no-same-permissions --overwrite",
} as const;
const VCS =
  ".git .gitignore .gitattributes .gitmodules .svn .hg .hgignore .hgtags .bzr .bzrignore CVS .cvsignore".split(" ");

export interface Settings extends Pick<Parsed<typeof OPTIONS>, "options"> {
  verbosity: number;
  /** Each with the folder that the `-C`s before it lead to. */
  names: { name: Bytes; folder: Bytes }[];
  folder: Bytes;
  isExcluded(name: Bytes): boolean;
}

export const under = (folder: Bytes, path: Bytes): Bytes => (path.startsWith("/") ? path : joinPath(folder, path));

/** A path, and each folder above it. */
export const withParents = (path: Bytes): Bytes[] =>
  path.split("/").map((_, at, parts) => parts.slice(0, at + 1).join("/"));

export async function readSettings(process: Process): Promise<Settings> {
  let args = [...process.args];
  // In the old style, the first word holds the letters and their values follow.
  if (args[0] && !args[0].startsWith("-")) {
    args = [
      ...[...(args.shift() as Bytes)].flatMap((letter) => [
        `-${letter}`,
        ...args.splice(0, Number("fCXT".includes(letter))),
      ]),
      ...args,
    ];
  }
  const { options } = parseOptions({ name: "tar", args }, OPTIONS, { usageStatus: FATAL });
  const read = async (path: Bytes, delimiter?: Bytes): Promise<Bytes[]> =>
    splitLines(await readOperand(process, path), delimiter).filter(Boolean);
  const names: Settings["names"] = [];
  const patterns: Bytes[] = [];
  let [folder, verbosity] = [".", 0];
  while (args.length > 0) {
    const { given, operands } = parseOptions({ name: "tar", args }, OPTIONS, { inOrder: true });
    const hasEnded = args.at(-operands.length - 1) === "--";
    for (const [option, value] of given) {
      if (/^exclude/.test(option) && names.length > 0)
        refuse("tar: an exclusion after a name", "GNU tar does not apply it. Put it first.");
      if (option === "flat" && names.length > 0)
        refuse("tar: --no-recursion after a name", "GNU tar applies it only to the names that follow. Put it first.");
      if (option === "verbose") verbosity++;
      if (option === "directory") folder = under(folder, value);
      if (option === "exclude") patterns.push(value);
      if (option === "excludeVcs") patterns.push(...VCS);
      if (option === "excludeFrom") patterns.push(...(await read(value)));
      if (option === "namesFrom")
        for (const name of await read(value, options.nul ? "\0" : "\n")) names.push({ name, folder });
    }
    for (const name of operands.splice(0, hasEnded ? Infinity : 1)) names.push({ name, folder });
    args = operands;
  }
  if ([options.create, options.extract, options.list, options.append].filter(Boolean).length !== 1) {
    throw new Failure("You must specify exactly one of -c, -r, -t and -x", FATAL);
  }
  if (!/^\d+$/.test(options.strip ?? "0")) throw new Failure(`${options.strip}: Invalid number of elements`, FATAL);
  const matchers = patterns.map((pattern) => patternMatcher(pattern));
  const tails = (path: Bytes): Bytes[] => path.split("/").map((_, at, parts) => parts.slice(at).join("/"));
  const isExcluded = (name: Bytes): boolean =>
    matchers.some((matches) => withParents(name).flatMap(tails).some(matches));
  return { options, verbosity, names, folder, isExcluded };
}
