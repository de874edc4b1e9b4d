import {
  type Bytes,
  Failure,
  insist,
  type Locale,
  localeOf,
  type Parsed,
  type Process,
  parseOptions,
  refuse,
  splitLines,
} from "../../system.ts";
import { compile, type Regex } from "../regex.ts";
import { isColorless, lastOf, readOperand } from "../shared/operands.ts";
import { withoutEndSlashes } from "../shared/walk.ts";

export const TROUBLE = 2;

const OPTIONS = {
  basic: "-G --basic-regexp",
  extended: "-E --extended-regexp",
  fixed: "-F --fixed-strings",
  perl: "-P --perl-regexp",
  pattern: "-e --regexp=",
  file: "-f --file=",
  ignoreCase: "-i -y --ignore-case",
  heedCase: "--no-ignore-case",
  invert: "-v --invert-match",
  word: "-w --word-regexp",
  line: "-x --line-regexp",
  count: "-c --count",
  color: "--color --colour=?",
  without: "-L --files-without-match",
  with: "-l --files-with-matches",
  maxCount: "-m --max-count=",
  only: "-o --only-matching",
  quiet: "-q --quiet --silent",
  silent: "-s --no-messages",
  offset: "-b --byte-offset",
  named: "-H --with-filename",
  unnamed: "-h --no-filename",
  label: "--label=",
  number: "-n --line-number",
  nulAfterName: "-Z --null",
  after: "-A --after-context=",
  before: "-B --before-context=",
  context: "-C --context=",
  separator: "--group-separator=",
  noSeparator: "--no-group-separator",
  text: "-a --text",
  "without-match": "-I",
  binary: "--binary-files=",
  directories: "-d --directories=",
  exclude: "--exclude=",
  excludeFrom: "--exclude-from=",
  excludeFolder: "--exclude-dir=",
  include: "--include=",
  recursive: "-r --recursive",
  follow: "-R --dereference-recursive",
  ignored: "-U --binary --line-buffered",
  nulData: "-z --null-data",
} as const;

export interface Settings {
  options: Parsed<typeof OPTIONS>["options"];
  operands: Bytes[];
  regex: Regex;
  locale: Locale;
  lineEnd: string;
  list: "with" | "without" | undefined;
  /** Left open, a name is shown for several operands and for the files of a folder. */
  showsName: boolean | undefined;
  binary: string;
  recursion: "recursive" | "follow" | undefined;
  maxCount: number;
  before: number;
  after: number;
  separator: Bytes | undefined;
  fileFilters: { pattern: Bytes; include: boolean }[];
  folderFilters: Settings["fileFilters"];
}

export async function readSettings(process: Process, args: Bytes[]): Promise<Settings> {
  const { options, given, operands } = parseOptions({ name: "grep", args }, OPTIONS, {
    number: "context",
    usageStatus: TROUBLE,
  });
  const patterns: Bytes[][] = [];
  const fileFilters: Settings["fileFilters"] = [];
  const folderFilters: Settings["fileFilters"] = [];
  for (const [name, value] of given) {
    if (name === "pattern") patterns.push(value.split("\n"));
    if (name === "file") patterns.push(await readLines(process, value));
    if (name === "include" || name === "exclude") fileFilters.push({ pattern: value, include: name === "include" });
    if (name === "excludeFolder") folderFilters.push({ pattern: withoutEndSlashes(value), include: false });
    if (name !== "excludeFrom") continue;
    for (const pattern of await readLines(process, value)) fileFilters.push({ pattern, include: false });
  }
  if (patterns.length === 0) patterns.push(operands.shift()?.split("\n") ?? fail("no pattern was given"));
  if (options.color && !isColorless(options.color)) refuse(`grep: --color=${options.color}`);
  const [syntax = "basic", conflicting] = (["basic", "extended", "fixed", "perl"] as const).filter(
    (name) => options[name],
  );
  if (conflicting) fail("conflicting matchers specified");
  const binary = lastOf(given, "binary", "text", "without-match") ?? "binary";
  if (!/^(binary|text|without-match)$/.test(options.binary ?? binary)) fail("unknown binary-files type");
  if (!/^[-+]?\d+$/.test(options.maxCount ?? "0")) fail("invalid max count");

  const locale = localeOf(process.env);
  const lineEnd = options.nulData ? "\0" : "\n";
  const ignoreCase = lastOf(given, "ignoreCase", "heedCase") === "ignoreCase";
  const whole = options.line ? "line" : options.word ? "word" : undefined;
  const warn = (message: string): void => process.warn(`warning: ${message}`);
  const { bytes, decode } = locale;
  const regex = compile(patterns.flat().map(decode), { syntax, ignoreCase, whole, lineEnd, warn, bytes });
  const naming = lastOf(given, "named", "unnamed");
  const hasContext =
    lastOf(given, "after", "before", "context") && lastOf(given, "separator", "noSeparator") !== "noSeparator";
  return {
    options,
    operands,
    regex,
    locale,
    lineEnd,
    list: lastOf(given, "with", "without"),
    showsName: naming ? naming === "named" : operands.length > 1 || undefined,
    binary: binary === "binary" ? (options.binary ?? binary) : binary,
    recursion:
      lastOf(given, "follow") ?? (options.recursive || options.directories === "recurse" ? "recursive" : undefined),
    maxCount: Number(options.maxCount ?? -1) < 0 ? Infinity : Number(options.maxCount),
    before: contextLength(options.before ?? options.context),
    after: contextLength(options.after ?? options.context),
    separator: hasContext ? (options.separator ?? "--") : undefined,
    fileFilters,
    folderFilters,
  };
}

function fail(message: Bytes): never {
  throw new Failure(message, TROUBLE);
}

function contextLength(value = "0"): number {
  return /^\d+$/.test(value) ? Number(value) : fail(`${value}: invalid context length argument`);
}

async function readLines(process: Process, path: Bytes): Promise<Bytes[]> {
  return splitLines(await insist(path, () => readOperand(process, path), TROUBLE));
}
