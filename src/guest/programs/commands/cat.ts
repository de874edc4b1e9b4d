import { FILE } from "../../../protocol/file-calls.ts";
import {
  type Bytes,
  characters,
  isSameFile,
  isUtf8,
  type Process,
  parseOptions,
  quote,
  quoteIfNeeded,
  refuse,
  statStream,
} from "../system.ts";
import { attempt, changeLines, copyBlocks, copyStream, eachInput } from "./shared/operands.ts";

const OPTIONS = {
  all: "-A --show-all",
  numberText: "-b --number-nonblank",
  visibleEnds: "-e",
  ends: "-E --show-ends",
  number: "-n --number",
  squeeze: "-s --squeeze-blank",
  visibleTabs: "-t",
  tabs: "-T --show-tabs",
  visible: "-v --show-nonprinting",
  ignored: "-u",
} as const;

function caretNotation(byte: Bytes): Bytes {
  const code = byte.charCodeAt(0);
  if (code > 127) return `M-${caretNotation(String.fromCharCode(code - 128))}`;
  return code < 32 || code === 127 ? `^${String.fromCharCode(code ^ 64)}` : byte;
}

export async function cat(process: Process): Promise<void> {
  const { options, given, operands } = parseOptions(process, OPTIONS);
  const { all, visibleEnds, visibleTabs } = options;
  const { stdout } = process;
  const output = stdout.channel.kind === "file" ? statStream(stdout) : undefined;
  let [number, blanks, isMidLine] = [0, 0, false];

  function decorate(line: Bytes): Bytes {
    blanks = line === "\n" && !isMidLine ? blanks + 1 : 0;
    if (options.squeeze && blanks > 1) return "";
    const isNumbered = !isMidLine && (options.numberText ? blanks === 0 : options.number);
    isMidLine = !line.endsWith("\n");
    let shown =
      all || visibleEnds || visibleTabs || options.visible ? line.replace(/[^\t\n -~]/g, caretNotation) : line;
    if (all || visibleTabs || options.tabs) shown = shown.replaceAll("\t", "^I");
    if (all || visibleEnds || options.ends) shown = shown.replace("\r\n", "^M\n").replace("\n", "$$\n");
    return isNumbered ? `${`${++number}`.padStart(6)}\t${shown}` : shown;
  }

  await eachInput(process, operands, async (input, name) => {
    const stat = output && statStream(input);
    if (stat?.type === FILE && output && stat.size > 0 && isSameFile(stat, output)) {
      process.fail(`${quoteIfNeeded(name)}: input file is output file`);
    } else if (given.length === 0) await copyStream(input, process);
    else await copyBlocks(input, process, (block) => block.replace(/[^\n]*\n|[^\n]+/g, decorate));
  });
}

export async function tac(process: Process): Promise<void> {
  const { options, operands } = parseOptions(process, { before: "-b --before", separator: "-s --separator=" });
  const separator = options.separator === "" ? "\0" : (options.separator ?? "\n");
  const describe = (name: Bytes, isOpen: boolean): Bytes =>
    isOpen ? `${quoteIfNeeded(name)}: read error` : `failed to open ${quote(name)} for reading`;
  await eachInput(
    process,
    operands,
    async (input) => {
      const records = (await input.readAll()).split(separator).map((record, index, { length }) => {
        if (options.before) return index > 0 ? separator + record : record;
        return index < length - 1 ? record + separator : record;
      });
      await process.stdout.write(records.reverse().join(""));
    },
    describe,
  );
}

export async function rev(process: Process): Promise<void> {
  const reverse = (line: Bytes): Bytes =>
    isUtf8(line) ? characters(line).reverse().join("") : refuse("rev: text that is not UTF-8");
  await changeLines(process, parseOptions(process, {}).operands, reverse, (name) => `cannot open ${name}`);
}

export async function tee(process: Process): Promise<void> {
  const { options, operands } = parseOptions(process, { append: "-a --append", ignored: "-i --ignore-interrupts" });
  const { files, stdin, stdout } = process;
  const mode = options.append ? "append" : "write";
  using open = new DisposableStack();
  const copies = operands.flatMap(
    (name) => open.use(attempt(process, quoteIfNeeded(name), () => files.open(name, mode))) ?? [],
  );
  for (let chunk = await stdin.read(); chunk !== undefined; chunk = await stdin.read()) {
    for (const output of [stdout, ...copies]) await output.write(chunk);
  }
}
