import { type Bytes, Failure, type Process, parseOptions, quote, refuse, type Stream } from "../system.ts";
import { copyStream, eachInput, lastOf } from "./shared/operands.ts";
import { parseSize } from "./shared/sizes.ts";

const OPTIONS = {
  bytes: "-c --bytes=",
  lines: "-n --lines=",
  quiet: "-q --quiet --silent",
  verbose: "-v --verbose",
  zero: "-z --zero-terminated",
} as const;

/** A number of lines that end in `end`, or of bytes if there is none. */
interface Amount {
  count: number;
  end: Bytes | undefined;
}

type Take = (chunk: Bytes) => void | Promise<void>;
const discard: Take = () => {};

/** Hands over the start of the input, and gives what was read beyond it. */
async function takeFirst(input: Stream, { count, end }: Amount, take: Take): Promise<Bytes> {
  for (let left = count; left > 0; ) {
    const chunk = await input.read();
    if (chunk === undefined) break;
    let at = end ? 0 : Math.min(left, chunk.length);
    left -= at;
    while (end && left > 0 && at < chunk.length) {
      at = chunk.indexOf(end, at) + 1 || chunk.length;
      if (chunk[at - 1] === end) left--;
    }
    await take(chunk.slice(0, at));
    if (left === 0) return chunk.slice(at);
  }
  return "";
}

/** Hands over all but the end of the input, and gives that end. */
async function takeAllBut(input: Stream, { count, end }: Amount, take: Take): Promise<Bytes> {
  let held = "";
  let kept = 0;
  for (let isDone = false; !isDone; ) {
    const chunk = await input.read();
    held += chunk ?? "";
    isDone = chunk === undefined;
    // Looking only when the text has doubled keeps a large count linear.
    if (!isDone && held.length < 2 * kept) continue;
    let at = end ? held.length : Math.max(0, held.length - count);
    for (let left = count; end && left > 0 && at > 0; left--) at = at < 2 ? 0 : held.lastIndexOf(end, at - 2) + 1;
    await take(held.slice(0, at));
    held = held.slice(at);
    kept = held.length;
  }
  return held;
}

/** Spells out the old forms, `-5` and `+5`, which count only at the start and for `tail` only with one file. */
function modernArgs({ name, args }: Process): readonly Bytes[] {
  const [first = "", ...rest] = args;
  const [, sign, count, unit] = /^([-+])(\d+)([cl]?)$/.exec(first) ?? [];
  const isOld = name === "head" ? sign === "-" : sign && rest.filter((arg) => arg !== "--").length < 2;
  if (isOld) return [unit === "c" ? "-c" : "-n", `${sign === "+" ? sign : ""}${count}`, ...rest];
  if (sign === "-") throw new Failure(`option used in invalid context -- ${first[1]}`);
  return args;
}

async function eachPart(process: Process, print: (input: Stream, amount: Amount, sign: string) => Promise<void>) {
  const { options, given, operands } = parseOptions({ name: process.name, args: modernArgs(process) }, OPTIONS);
  const unit = lastOf(given, "bytes", "lines") ?? "lines";
  const [, sign = "", size = ""] = /^([-+]?)(.*)$/s.exec(options[unit] ?? "10") ?? [];
  const end = unit === "bytes" ? undefined : options.zero ? "\0" : "\n";
  const amount = { count: parseSize(size, `invalid number of ${unit}`), end };
  const naming = lastOf(given, "quiet", "verbose") ?? (operands.length > 1 ? "verbose" : "quiet");
  const describe = (name: Bytes, isOpen: boolean): Bytes =>
    isOpen ? `error reading ${quote(name)}` : `cannot open ${quote(name)} for reading`;
  let gap = "";
  await eachInput(
    process,
    operands,
    async (input, name) => {
      if (naming === "verbose") await process.stdout.write(`${gap}==> ${name === "-" ? "standard input" : name} <==\n`);
      gap = "\n";
      await print(input, amount, sign);
    },
    describe,
  );
}

export function head(process: Process): Promise<void> {
  const write: Take = (chunk) => process.stdout.write(chunk);
  return eachPart(process, async (input, amount, sign) => {
    const rest = await (sign === "-" ? takeAllBut : takeFirst)(input, amount, write);
    // The real one seeks back in a file. What it has read of a pipe is gone.
    if (input.channel.kind === "file" || (!amount.end && sign !== "-")) input.unread(rest);
  });
}

export function tail(process: Process): Promise<void> {
  const follows = process.args.some((arg) => /^(-\d*[fF]|--follow.*)$/.test(arg));
  if (follows) refuse("tail: following a file", "Nothing else writes to it during a call.");
  return eachPart(process, async (input, amount, sign) => {
    if (sign !== "+") return process.stdout.write(await takeAllBut(input, amount, discard));
    input.unread(await takeFirst(input, { ...amount, count: amount.count - 1 }, discard));
    await copyStream(input, process);
  });
}
