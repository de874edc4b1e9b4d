import { CHARACTER_DEVICE } from "../../../protocol/file-calls.ts";
import {
  type Bytes,
  Failure,
  insist,
  joinPath,
  type Process,
  parseOptions,
  quote,
  quoteValue,
  systemError,
} from "../system.ts";
import { parseDate } from "./shared/dates.ts";
import { applyMode } from "./shared/modes.ts";
import { attempt, expectOperands, referenceOf, usageError } from "./shared/operands.ts";
import { parseSize } from "./shared/sizes.ts";
import { makeFolders } from "./shared/walk.ts";

export function mkdir(process: Process): void {
  const table = { mode: "-m --mode=", parents: "-p --parents", verbose: "-v --verbose" } as const;
  const { options, operands } = parseOptions(process, table);
  const { files, umask } = process;
  expectOperands(process, operands, 1);
  const mode = options.mode === undefined ? undefined : applyMode(options.mode, 0o777, { umask, isDirectory: true });
  if (options.mode !== undefined && mode === undefined) throw new Failure(`invalid mode ${quoteValue(options.mode)}`);
  for (const path of operands) {
    const made = makeFolders(process, path, options.parents === true);
    if (mode !== undefined && made.includes(path)) files.chmod(path, mode);
    if (options.verbose) process.stdout.write(made.map((each) => `mkdir: created directory ${quote(each)}\n`).join(""));
  }
}

const TOUCH_OPTIONS = {
  access: "-a",
  noCreate: "-c --no-create",
  date: "-d --date=",
  noFollow: "-h --no-dereference",
  modification: "-m",
  reference: "-r --reference=",
  stamp: "-t=",
  ignored: "-f",
} as const;

/** Spells out `[[CC]YY]MMDDhhmm[.ss]`. */
function stampAsDate(stamp: Bytes): Bytes {
  const [, year, month, day, hour, minute, second = "00"] =
    /^(\d\d|\d{4})??(\d\d)(\d\d)(\d\d)(\d\d)(?:\.(\d\d))?$/.exec(stamp) ?? [];
  return month ? `${month}/${day}${year ? `/${year}` : ""} ${hour}:${minute}:${second}` : "invalid";
}

export function touch(process: Process): void {
  const { options, operands } = parseOptions(process, TOUCH_OPTIONS);
  const { files, env } = process;
  const { reference, stamp, date = stamp && stampAsDate(stamp) } = options;
  const follow = !options.noFollow;
  const model = referenceOf(process, reference, follow);
  const [atimeMs = 0, mtimeMs = 0] = [model?.atimeMs, model?.mtimeMs].map((base = Date.now()) => {
    const time = date === undefined ? base : parseDate(date, env.get("TZ"), base);
    if (time === undefined) throw new Failure(`invalid date format ${quoteValue(stamp ?? date ?? "")}`);
    return time;
  });
  if (operands.length === 0) throw usageError(process, "missing file operand");
  for (const path of operands) {
    attempt(process, `${path.endsWith("/") || !follow ? "setting times of" : "cannot touch"} ${quote(path)}`, () => {
      const isNew = !files.find(path, follow);
      if (isNew && options.noCreate) return;
      if (isNew && follow && !path.endsWith("/")) files.open(path, "append").close();
      const old = files.stat(path, follow);
      if ((isNew && date === undefined && !model) || old.type === CHARACTER_DEVICE) return;
      const only = options.access === options.modification ? undefined : options;
      files.utimes(path, only?.modification ? old.atimeMs : atimeMs, only?.access ? old.mtimeMs : mtimeMs, follow);
    });
  }
}

const RESIZINGS: Record<string, (old: number, size: number) => number> = {
  "": (_, size) => size,
  "+": (old, size) => old + size,
  "-": (old, size) => Math.max(0, old - size),
  "<": Math.min,
  ">": Math.max,
  "/": (old, size) => Math.floor(old / size) * size,
  "%": (old, size) => Math.ceil(old / size) * size,
};

export function truncate(process: Process): void {
  const table = { noCreate: "-c --no-create", reference: "-r --reference=", size: "-s --size=" } as const;
  const { options, operands } = parseOptions(process, table);
  const { files } = process;
  const { reference } = options;
  if ((options.size ?? reference) === undefined) {
    throw usageError(process, `you must specify either ${quoteValue("--size")} or ${quoteValue("--reference")}`);
  }
  const [, operator = "", amount = ""] = /^([-+<>/%]?)(.*)$/s.exec(options.size ?? "+0") ?? [];
  if (reference !== undefined && operator === "")
    throw usageError(process, `you must specify a relative ${quoteValue("--size")} with ${quoteValue("--reference")}`);
  const size = parseSize(amount, "Invalid number", Number(/[/%]/.test(operator)));
  const model =
    reference === undefined ? undefined : insist(`cannot stat ${quote(reference)}`, () => files.stat(reference));
  if (operands.length === 0) throw usageError(process, "missing file operand");
  for (const path of operands) {
    const old = files.find(path);
    const wanted = Number(RESIZINGS[operator]?.((model ?? old)?.size ?? 0, size));
    if (old || !options.noCreate)
      attempt(process, `cannot open ${quote(path)} for writing`, () => files.truncate(path, wanted));
  }
}

const MKTEMP_OPTIONS = {
  folder: "-d --directory",
  parent: "-p=",
  quiet: "-q --quiet",
  inTemporary: "-t",
  dryRun: "-u --dry-run",
  suffix: "--suffix=",
  tmpdir: "--tmpdir=?",
} as const;
const LETTERS = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";

export async function mktemp(process: Process): Promise<number> {
  const { options, operands } = parseOptions(process, MKTEMP_OPTIONS);
  const { files, env } = process;
  if (operands.length > 1) throw usageError(process, "too many templates");
  const [name = "tmp.XXXXXXXXXX"] = operands;
  const [, start, marks, end] = /^(.*?)(X{3,})([^X/]*)$/s.exec(name) ?? [];
  if (marks === undefined) throw new Failure(`too few X's in template ${quoteValue(name)}`);
  const parent = options.parent ?? options.tmpdir ?? (options.inTemporary || operands.length === 0 ? "" : undefined);
  const folder = parent === undefined ? "" : joinPath(parent || env.get("TMPDIR") || "/tmp", "");
  const pathWith = (middle: string): Bytes => folder + start + middle + end + (options.suffix ?? "");
  for (;;) {
    const path = pathWith(marks.replace(/X/g, () => LETTERS.charAt(Math.random() * LETTERS.length)));
    if (files.find(path, false)) continue;
    try {
      if (!options.dryRun && options.folder) files.mkdir(path, 0o700);
      else if (!options.dryRun) files.open(path, "create", 0o600).close();
    } catch (thrown) {
      const what = `${options.folder ? "directory" : "file"} via template ${quoteValue(pathWith(marks))}`;
      if (!options.quiet) process.warn(`failed to create ${what}: ${systemError(thrown).message}`);
      return 1;
    }
    await process.stdout.write(`${path}\n`);
    return 0;
  }
}
