import { type Bytes, fail, localeOf, type Process, parseOptions, quoteValue } from "../system.ts";
import { compile } from "./regex.ts";
import { eachInput, usageError } from "./shared/operands.ts";
import { parseSize } from "./shared/sizes.ts";

const OPTIONS = {
  body: "-b --body-numbering=",
  footer: "-f --footer-numbering=",
  header: "-h --header-numbering=",
  step: "-i --line-increment=",
  format: "-n --number-format=",
  noRestart: "-p --no-renumber",
  separator: "-s --number-separator=",
  start: "-v --starting-line-number=",
  width: "-w --number-width=",
} as const;

export async function nl(process: Process): Promise<void> {
  const { options, operands } = parseOptions(process, OPTIONS);
  const { format = "rn", separator = "\t" } = options;
  const width = parseSize(options.width ?? "6", "invalid line number field width", 1);
  const step = parseSize(options.step ?? "1", "invalid line number increment");
  const start = parseSize(options.start ?? "1", "invalid starting line number");
  if (!["ln", "rn", "rz"].includes(format))
    throw usageError(process, `invalid line numbering format: ${quoteValue(format)}`);

  function selector(section: "header" | "body" | "footer"): (line: Bytes) => boolean {
    const style = options[section] ?? (section === "body" ? "t" : "n");
    if (!/^[antp]/.test(style)) throw usageError(process, `invalid ${section} numbering style: ${quoteValue(style)}`);
    if (style[0] !== "p") return (line) => style[0] === "a" || (style[0] === "t" && line !== "");
    const { bytes, decode } = localeOf(process.env);
    const regex = compile(decode(style.slice(1)), { syntax: "basic", bytes }, fail);
    return (line) => regex.test(decode(line));
  }

  const sections = new Map(
    (["footer", "body", "header"] as const).map((name, index) => ["\\:".repeat(index + 1), selector(name)]),
  );
  let [number, isNumbered] = [start, selector("body")];

  function numbered(line: Bytes): Bytes {
    const section = line[0] === "\\" && sections.get(line);
    if (section) {
      [number, isNumbered] = [options.noRestart ? number : start, section];
      return "\n";
    }
    if (!isNumbered(line)) return `${" ".repeat(width + separator.length)}${line}\n`;
    const digits = `${number}`;
    number += step;
    return `${format === "ln" ? digits.padEnd(width) : digits.padStart(width, format === "rz" ? "0" : " ")}${separator}${line}\n`;
  }

  await eachInput(process, operands, async (input) => {
    for await (const lines of input.lines()) await process.stdout.write(lines.map(numbered).join(""));
  });
}
