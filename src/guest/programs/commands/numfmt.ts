import { type Bytes, Failure, type Process, parseOptions, quoteValue, refuse, splitLines } from "../system.ts";
import { humanSize, parseSize, UNITS } from "./shared/sizes.ts";

const OPTIONS = {
  field: "--field=",
  from: "--from=",
  padding: "--padding=",
  suffix: "--suffix=",
  to: "--to=",
} as const;

export async function numfmt(process: Process): Promise<void> {
  const { options, operands } = parseOptions(process, OPTIONS);
  const { from, to, suffix = "" } = options;
  for (const scale of [from, to]) if (!/^(si|iec|iec-i)$/.test(scale ?? "si")) refuse(`numfmt: the scale ${scale}`);
  if (!/^-?[1-9]\d*$/.test(options.padding ?? "1")) refuse(`numfmt: the padding ${options.padding}`);
  const field = new RegExp(
    `^((?:[ \t]*[^ \t]+(?![^ \t])){${parseSize(options.field ?? "1", "invalid field value", 1) - 1}}${options.field && options.field !== "1" ? "[ \t]" : ""})([ \t]*)([^ \t]+)[ \t]?`,
  );

  function convert(text: Bytes): Bytes {
    const [, whole, fraction = "", unit = ""] = /^(\d+)(?:\.(\d+))?([KMGTP]?)i?$/.exec(text) ?? [];
    if (!/^[-.\d]/.test(text)) throw new Failure(`invalid number: ${quoteValue(text)}`, 2);
    if (whole === undefined || (unit ? !from : fraction)) refuse(`numfmt: the number ${text} with these options`);
    const factor = (from === "si" ? 1000n : 1024n) ** BigInt(unit ? UNITS.indexOf(unit) + 1 : 0);
    const divisor = 10n ** BigInt(fraction.length);
    const size = (BigInt(whole + fraction) * factor + divisor - 1n) / divisor;
    const shown = to ? humanSize(Number(size), to === "si" ? 1000 : 1024).toUpperCase() : `${size}`;
    return (to === "iec-i" ? shown.replace(/[A-Z]$/, "$&i") : shown) + suffix;
  }

  for (const line of operands.length > 0 ? operands : splitLines(await process.stdin.readAll())) {
    const converted = line.replace(field, (whole, before: Bytes, blanks: Bytes, text: Bytes) => {
      const padding = Number(options.padding ?? (blanks || before ? blanks.length + text.length : 0));
      const aligned = padding < 0 ? convert(text).padEnd(-padding) : convert(text).padStart(padding);
      return before.replaceAll("\t", " ") + aligned + (/[ \t]$/.test(whole) ? " " : "");
    });
    await process.stdout.write(`${converted}\n`);
  }
}
