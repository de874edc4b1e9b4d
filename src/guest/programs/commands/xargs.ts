import {
  type Bytes,
  cannotRun,
  Failure,
  type Process,
  parseOptions,
  quoteIfNeeded,
  SIGPIPE,
  Stream,
} from "../system.ts";
import { COMMAND_BYTES, sizeOf } from "./shared/command-line.ts";
import { readEscapes } from "./shared/escapes.ts";

const OPTIONS = {
  nul: "-0 --null",
  file: "-a --arg-file=",
  delimiter: "-d --delimiter=",
  end: "-E=",
  oldEnd: "-e --eof=?",
  replace: "-I=",
  oldReplace: "-i --replace=?",
  lines: "-L=",
  oldLines: "-l --max-lines=?",
  count: "-n --max-args=",
  size: "-s --max-chars=",
  skipEmpty: "-r --no-run-if-empty",
  verbose: "-t --verbose",
  // Commands run one after another, which is one of the orders that -P allows.
  parallel: "-P --max-procs=",
  exit: "-x --exit",
} as const;

const PIECE = String.raw`"[^"\n]*"|'[^'\n]*'|\\[^]|\\$`;
const WORD = new RegExp(String.raw`[ \t-\r]*((?:${PIECE}|[^"'\\ \t\n])*)(["']|[ \t\n]|$)`, "gy");
const LINE = new RegExp(String.raw`[ \t-\r]*((?:${PIECE}|[^"'\\\n])*)(["']|\n|$)`, "gy");
const QUOTED = new RegExp(PIECE, "g");

type Item = [text: Bytes, endsLine: boolean];
type Grouping = { by: "replace"; marker: Bytes } | { by: "lines" | "count"; most: number };

export async function xargs(process: Process): Promise<number> {
  const { options, given, operands } = parseOptions(process, OPTIONS, { inOrder: true });
  const command = operands.length > 0 ? operands : ["echo"];
  const grouping = groupingOf(given, process);
  const delimiter = options.nul ? "\0" : options.delimiter && readEscapes(options.delimiter, "format").bytes;
  if (delimiter !== undefined && delimiter.length !== 1) {
    throw new Failure(
      `Invalid input delimiter specification ${options.delimiter}: the delimiter must be either a single character or an escape sequence starting with \\.`,
    );
  }
  const room = Number(options.size ?? COMMAND_BYTES) - sizeOf(command);
  const mustFit = grouping.by === "lines" || (options.exit && grouping.by === "count" && grouping.most < Infinity);
  let batch: Bytes[] = [];
  let [size, counted, runs] = [0, 0, 0];

  async function run(argv: Bytes[]): Promise<void> {
    [batch, size, counted] = [[], 0, 0];
    runs++;
    if (options.verbose)
      process.stderr.write(
        `${argv.map((word) => (/^[\w:+,./-]+$/.test(word) ? word : quoteIfNeeded(word))).join(" ")}\n`,
      );
    const streams = options.file ? {} : { stdin: Stream.of("") };
    const status = await process.run(argv, streams).catch((thrown) => cannotRun(argv[0] as Bytes, thrown));
    if (status === 255) throw new Failure(`${argv[0]}: exited with status 255; aborting`, 124);
    if (status === 128 + SIGPIPE) throw new Failure(`${argv[0]}: terminated by signal ${SIGPIPE}`, 125);
    if (status !== 0) process.status = 123;
  }

  using input = process.input(options.file ?? "-");
  try {
    const items = delimiter ? delimited(input, delimiter) : words(input, grouping.by === "replace" ? LINE : WORD);
    for await (const [text, endsLine] of items) {
      if (!delimiter && text !== "" && text === (options.end ?? options.oldEnd)) break;
      if (grouping.by === "replace") {
        await run(command.map((word, at) => (at === 0 ? word : word.replaceAll(grouping.marker, () => text))));
        continue;
      }
      if (size + text.length >= room && batch.length > 0) {
        if (mustFit) {
          process.warn("argument list too long");
          return 1;
        }
        await run([...command, ...batch]);
      }
      if (text.length >= room) throw new Failure("argument line too long");
      batch.push(text);
      size += text.length + 1;
      if ((grouping.by === "count" || endsLine) && ++counted >= grouping.most) await run([...command, ...batch]);
    }
  } catch (thrown) {
    // What came before a faulty item is still run.
    if (!(thrown instanceof Failure) || batch.length === 0) throw thrown;
    process.fail(thrown.message);
    await run([...command, ...batch]);
  }
  if (batch.length > 0 || (runs === 0 && !options.skipEmpty && grouping.by !== "replace"))
    await run([...command, ...batch]);
  return process.status;
}

/** Of -I, -L and -n the last one holds, except that `-n 1` leaves -I as it is. */
function groupingOf(given: [keyof typeof OPTIONS, Bytes][], process: Process): Grouping {
  const offending = { replace: "--replace/-I/-i", lines: "-L", count: "--max-args/-n" };
  const ignored = { replace: "--replace", lines: "--max-lines", count: "--max-args" };
  let grouping: Grouping | undefined;
  for (const [name, value] of given) {
    if (!/replace|lines|count/i.test(name) || (name === "count" && value === "1" && grouping?.by === "replace"))
      continue;
    const next: Grouping = /replace/i.test(name)
      ? { by: "replace", marker: value || "{}" }
      : { by: name === "count" ? name : "lines", most: Number(value || 1) };
    if (next.by !== "replace" && !(Number.isInteger(next.most) && next.most >= 1)) {
      throw new Failure(`invalid number "${value}" for -${next.by === "count" ? "n" : "L"} option`);
    }
    if (grouping && grouping.by !== next.by) {
      const old = ignored[grouping.by];
      process.warn(
        `warning: options ${old} and ${offending[next.by]} are mutually exclusive, ignoring previous ${old} value`,
      );
    }
    grouping = next;
  }
  return grouping ?? { by: "count", most: Infinity };
}

async function* delimited(input: Stream, delimiter: Bytes): AsyncGenerator<Item> {
  for await (const items of input.lines(delimiter)) for (const item of items) yield [item.replace(/\0.*/s, ""), true];
}

async function* words(input: Stream, shape: RegExp): AsyncGenerator<Item> {
  for (let block = await input.readBlock(); block; block = await input.readBlock()) {
    while (block.endsWith("\\\n")) block += (await input.readBlock()) ?? "\n";
    if (block.includes("\0")) throw new Failure("a NUL character occurred in the input. Use the --null option.");
    for (const [, word, after] of block.matchAll(shape)) {
      if (after === '"' || after === "'") {
        const kind = after === '"' ? "double" : "single";
        throw new Failure(
          `unmatched ${kind} quote; by default quotes are special to xargs unless you use the -0 option`,
        );
      }
      if (word)
        yield [word.replace(QUOTED, (piece) => piece.slice(1, piece.startsWith("\\") ? 2 : -1)), after === "\n"];
    }
  }
}
