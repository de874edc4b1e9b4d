import { Failure, type Parsed, type Process, parseOptions, refuse } from "../../system.ts";

export const TROUBLE = 2;

const OPTIONS = {
  brief: "-q --brief",
  reportsSame: "-s --report-identical-files",
  unified: "-u",
  unifiedLines: "-U=",
  unifiedLong: "--unified=?",
  context: "-c",
  contextLines: "-C=",
  contextLong: "--context=?",
  number: "-NUM=",
  columns: "-y --side-by-side",
  width: "-W --width=",
  hidesCommon: "--suppress-common-lines",
  oldFormat: "--old-line-format=",
  newFormat: "--new-line-format=",
  sameFormat: "--unchanged-line-format=",
  showsFunction: "-p --show-c-function",
  label: "-L --label=",
  recursive: "-r --recursive",
  newFile: "-N --new-file",
  keepsLinks: "--no-dereference",
  exclude: "-x --exclude=",
  excludeFrom: "-X --exclude-from=",
  ignoresCase: "-i --ignore-case",
  ignoresTrailing: "-Z --ignore-trailing-space",
  ignoresAmount: "-b --ignore-space-change",
  ignoresSpace: "-w --ignore-all-space",
  ignoresBlank: "-B --ignore-blank-lines",
  ignoresMatching: "-I --ignore-matching-lines=",
  stripsReturn: "--strip-trailing-cr",
  text: "-a --text",
  color: "--color=?",
  ignored: "-d --minimal --normal --binary --speed-large-files",
} as const;

export interface Settings extends Parsed<typeof OPTIONS> {
  style: "unified" | "context" | undefined;
  /** The lines of context around a change. */
  around: number;
}

export function readSettings(process: Process): Settings {
  const parsed = parseOptions(process, OPTIONS, { usageStatus: TROUBLE, number: "number" });
  const { options, given } = parsed;
  if (options.color === "always") refuse("diff: --color=always");
  const styles = given.filter(([name]) => /^(unified|context)/.test(name));
  const isUnified = styles[0]?.[0].startsWith("unified");
  const style = isUnified ? "unified" : styles.length > 0 || options.showsFunction ? "context" : undefined;
  const lengths = styles.map(([, value]) => value || "3");
  const invalid = lengths.find((length) => !/^\d+$/.test(length));
  if (invalid) throw new Failure(`invalid context length '${invalid}'`, TROUBLE);
  const lines = options.number ?? (lengths.length > 0 ? Math.max(...lengths.map(Number)) : 3);
  if (style && (options.columns || styles.some(([name]) => !name.startsWith(style)))) {
    throw new Failure("conflicting output style options", TROUBLE);
  }
  if (!/^[1-9]\d{0,4}$/.test(options.width ?? "1")) throw new Failure(`invalid width '${options.width}'`, TROUBLE);
  return { ...parsed, style, around: style ? Number(lines) : 0 };
}
