import { type Bytes, Failure, type Process, parseOptions, type Stream, systemError } from "../system.ts";
import { parseOffset } from "./shared/rows.ts";

const OPTIONS = {
  silent: "-s --quiet --silent",
  all: "-l --verbose",
  limit: "-n --bytes=",
  skip: "-i --ignore-initial=",
} as const;
const TROUBLE = 2;

export async function cmp(process: Process): Promise<number> {
  const { options, operands } = parseOptions(process, OPTIONS, { usageStatus: TROUBLE });
  const [first, second = "-"] = operands;
  if (first === undefined) throw new Failure("missing operand after 'cmp'", TROUBLE);
  const skips = options.skip?.split(":") ?? [operands[2] ?? "0", operands[3] ?? "0"];
  const limit = parseOffset(options.limit, Infinity);
  const sides: { name: Bytes; skip: number; input: Stream; bytes: Bytes }[] = [];
  const lengthOf = (side: (typeof sides)[0]): number => side.bytes.length - side.skip;
  using inputs = new DisposableStack();
  let current = first;
  try {
    for (current of [first, second]) {
      sides.push({
        name: current,
        skip: parseOffset(skips[sides.length] ?? skips[0], 0),
        input: inputs.use(process.input(current)),
        bytes: "",
      });
    }
    // One input may be endless, so neither is read far past the other's end.
    for (let open = sides, enough = limit; open.length > 0; open = open.filter((side) => lengthOf(side) < enough)) {
      for (const side of open) {
        current = side.name;
        const chunk = await side.input.read();
        side.bytes += chunk ?? "";
        if (chunk !== undefined) continue;
        enough = Math.min(enough, Math.max(0, lengthOf(side)) + 1);
        open = open.filter((other) => other !== side);
      }
    }
  } catch (thrown) {
    const { message } = systemError(thrown);
    if (!options.silent) process.warn(`${current}: ${message}`);
    return TROUBLE;
  }
  const [a = "", b = ""] = sides.map(({ bytes, skip }) => bytes.slice(skip, skip + limit));
  if (a === b || options.silent) return Number(a !== b);
  const shared = Math.min(a.length, b.length);
  const octal = (bytes: Bytes, at: number): Bytes => bytes.charCodeAt(at).toString(8).padStart(3);
  let [line, listing] = [1, ""];
  for (let at = 0; at < shared; at++) {
    if (a[at] === b[at]) line += Number(a[at] === "\n");
    else if (options.all) listing += `${`${at + 1}`.padStart(`${shared}`.length)} ${octal(a, at)} ${octal(b, at)}\n`;
    else {
      await process.stdout.write(`${first} ${second} differ: byte ${at + 1}, line ${line}\n`);
      return 1;
    }
  }
  await process.stdout.write(listing);
  if (a.length === b.length) return 1;
  const where = options.all ? "" : a[shared - 1] === "\n" ? `, line ${line - 1}` : `, in line ${line}`;
  process.warn(
    `EOF on ${a.length < b.length ? first : second} ${shared ? `after byte ${shared}${where}` : "which is empty"}`,
  );
  return 1;
}
