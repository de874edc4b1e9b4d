import { type Bytes, insist, type Process, parseOptions, quoteIfNeeded } from "../system.ts";
import { expectOperands } from "./shared/operands.ts";
import { parseSize } from "./shared/sizes.ts";
import { upperCase } from "./sort/keys.ts";

const OPTIONS = {
  count: "-c --count",
  repeated: "-d --repeated",
  allRepeated: "-D --all-repeated",
  fields: "-f --skip-fields=",
  ignoreCase: "-i --ignore-case",
  skip: "-s --skip-chars=",
  unique: "-u --unique",
  width: "-w --check-chars=",
  zero: "-z --zero-terminated",
} as const;

export async function uniq(process: Process): Promise<void> {
  const { options, operands } = parseOptions(process, OPTIONS);
  expectOperands(process, operands, 0, 2);
  const [from = "-", to = "-"] = operands;
  const end = options.zero ? "\0" : "\n";
  const fields =
    options.fields &&
    new RegExp(`^(?:[ \t]*[^ \t]*){${parseSize(options.fields, "invalid number of fields to skip")}}`);
  const start = parseSize(options.skip ?? "0", "invalid number of bytes to skip");
  const stop =
    options.width === undefined ? undefined : start + parseSize(options.width, "invalid number of bytes to compare");
  let [first, firstKey, count]: [Bytes, Bytes | undefined, number] = ["", undefined, 0];

  function closeGroup(): Bytes {
    if (count === 0 || options.allRepeated || (count > 1 ? options.unique : options.repeated)) return "";
    return (options.count ? `${`${count}`.padStart(7)} ` : "") + first + end;
  }

  function take(line: Bytes): Bytes {
    const part = (fields ? line.replace(fields, "") : line).slice(start, stop);
    const key = options.ignoreCase ? upperCase(part) : part;
    if (key === firstKey) {
      count++;
      return options.allRepeated ? (count === 2 ? first + end : "") + line + end : "";
    }
    const closed = closeGroup();
    [first, firstKey, count] = [line, key, 1];
    return closed;
  }

  using input = insist(quoteIfNeeded(from), () => process.input(from));
  const open = () => (to === "-" ? process.stdout.share() : process.files.open(to, "write"));
  using output = insist(quoteIfNeeded(to), open);
  for await (const lines of input.lines(end)) await output.write(lines.map(take).join(""));
  await output.write(closeGroup());
}
