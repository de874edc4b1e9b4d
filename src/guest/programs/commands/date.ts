import { Failure, insist, type Process, parseOptions, quoteIfNeeded, quoteValue, refuse } from "../system.ts";
import { parseDate } from "./shared/dates.ts";
import { expectOperands, usageError } from "./shared/operands.ts";
import { formatLocal } from "./shared/zones.ts";

const OPTIONS = {
  date: "-d --date=",
  iso: "-I --iso-8601=?",
  reference: "-r --reference=",
  email: "-R --rfc-email --rfc-2822",
  rfc3339: "--rfc-3339=",
  utc: "-u --utc --universal",
} as const;

const ISO_FORMATS = { date: "%F", hours: "%FT%H%:z", minutes: "%FT%R%:z", seconds: "%FT%T%:z", ns: "%FT%T,%N%:z" };

export async function date(process: Process): Promise<void> {
  // Scripts try BSD's options first, and count on GNU's failing.
  const foreign = process.args.find((arg) => /^-[jv]/.test(arg));
  if (foreign) throw usageError(process, `invalid option -- '${foreign[1]}'`);
  const { options, operands } = parseOptions(process, OPTIONS);
  expectOperands(process, operands, 0, 1);
  if (operands[0]?.startsWith("+") === false) refuse("date: setting the clock", "A format starts with +.");
  const { reference, date: text } = options;
  const zone = options.utc ? undefined : process.env.get("TZ");
  const precision = options.iso ?? options.rfc3339;
  const iso = Object.entries(ISO_FORMATS).find(([name]) => precision !== undefined && name.startsWith(precision))?.[1];
  if (precision !== undefined && !iso) refuse(`date: the precision ${precision}`);
  const standard = options.rfc3339 ? iso?.replace("FT", "F ").replace(",", ".") : iso;
  const formats = [operands[0]?.slice(1), standard, options.email && "%a, %d %b %Y %T %z"].filter(
    (each) => each !== undefined,
  );
  if (formats.length > 1) throw new Failure("multiple output formats specified");
  const file =
    reference === undefined ? undefined : insist(quoteIfNeeded(reference), () => process.files.stat(reference));
  const time = text === undefined ? (file?.mtimeMs ?? Date.now()) : parseDate(text, zone);
  if (time === undefined) throw new Failure(`invalid date ${quoteValue(text ?? "")}`);
  if (/\.\d{6}0*[1-9]/.test(text ?? "") && /%-?(?![1-6]N)\d*N/.test(formats[0] ?? ""))
    refuse("date: printing a time that is finer than a microsecond", "Use %6N.");
  await process.stdout.write(`${formatLocal(formats[0] ?? "%a %b %e %T %Z %Y", time, zone)}\n`);
}
