import { FILE, SYMLINK } from "../../../protocol/file-calls.ts";
import { type Bytes, Failure, insist, localeOf, type Process, parseOptions } from "../system.ts";
import { Editor } from "./sed/editor.ts";
import { Input, Output, PANIC } from "./sed/lines.ts";
import { type Chunk, parseScript } from "./sed/script.ts";
import { saveEdit } from "./shared/in-place.ts";
import { readOperand } from "./shared/operands.ts";

const OPTIONS = {
  quiet: "-n --quiet --silent",
  expression: "-e --expression=",
  file: "-f --file=",
  extended: "-E -r --regexp-extended",
  inPlace: "-i --in-place=?",
  followLinks: "--follow-symlinks",
  width: "-l --line-length=",
  separate: "-s --separate",
  nulData: "-z --null-data --zero-terminated",
  ignored: "-u -b --unbuffered --binary",
} as const;

export async function sed(process: Process): Promise<number> {
  const { options, given, operands } = parseOptions(process, OPTIONS);
  const { files } = process;
  const chunks: Chunk[] = [];
  for (const [name, value] of given) {
    if (name === "expression") chunks.push({ text: value });
    if (name === "file") chunks.push({ text: await readScript(process, value), file: value });
  }
  if (chunks.length === 0 && operands.length === 0) throw new Failure("no script was given");
  if (chunks.length === 0) chunks.push({ text: operands.shift() as Bytes });
  const locale = localeOf(process.env);
  const lineEnd = options.nulData ? "\0" : "\n";
  const script = parseScript(chunks, { syntax: options.extended ? "extended" : "basic", locale, lineEnd });
  const quiet = options.quiet || /^#n(\n|$)/.test(chunks[0]?.text ?? "");
  const stdout = new Output(lineEnd, process.stdout);
  const editor = new Editor(process, script, stdout, { quiet, locale, lineEnd, width: Number(options.width ?? 70) });
  const input = (names: Bytes[]): Input => new Input(process, names, lineEnd, locale);

  async function editInPlace(name: Bytes, suffix: Bytes): Promise<void> {
    const link = files.find(name, false)?.type === SYMLINK;
    const stat = files.find(name);
    if (stat && stat.type !== FILE) throw new Failure(`couldn't edit ${name}: not a regular file`, PANIC);
    const [source, output] = [input([name === "-" ? "./-" : name]), new Output(lineEnd)];
    source.copy = "";
    await editor.run(source, output);
    if (!stat || source.failed) return;
    const path = link && options.followLinks ? files.realpath(name) : name;
    const old = source.copy;
    await insist(`couldn't edit ${name}`, () => saveEdit(files, path, old, output.take(), suffix), PANIC);
  }

  try {
    if (operands.length === 0 && options.inPlace !== undefined) throw new Failure("no input files");
    if (operands.length === 0) operands.push("-");
    if (options.inPlace === undefined && !options.separate) await editor.run(input(operands), stdout);
    else {
      for (const name of operands) {
        if (editor.status !== undefined) break;
        await (options.inPlace === undefined ? editor.run(input([name]), stdout) : editInPlace(name, options.inPlace));
      }
    }
  } finally {
    await editor.close();
  }
  return process.status || (editor.status ?? 0);
}

function readScript(process: Process, path: Bytes): Promise<Bytes> {
  return insist(`couldn't open file ${path}`, () => readOperand(process, path), PANIC);
}
