import { CHARACTER_DEVICE, DIRECTORY, SYMLINK } from "../../../protocol/file-calls.ts";
import { type Bytes, escapeUnprintable, type Process, parseOptions, systemError } from "../system.ts";
import { binaryKind, type Kind } from "./file/binary.ts";
import { elfKind } from "./file/elf.ts";
import { dataKind, encodingOf, textKind } from "./file/text.ts";
import { expectOperands } from "./shared/operands.ts";
import { displayWidth, widest } from "./shared/widths.ts";

const OPTIONS = {
  brief: "-b --brief",
  mime: "-i --mime",
  follow: "-L --dereference",
  noPadding: "-N --no-pad",
  charset: "--mime-encoding",
  type: "--mime-type",
  ignored: "-h --no-dereference",
} as const;

/** As the real program does, it judges the encoding by the start of a file. */
const [READ_BYTES, ENCODING_BYTES] = [2 ** 20, 2 ** 16];

async function identify(process: Process, path: Bytes, follow: boolean): Promise<[...Kind, charset?: string]> {
  const { files } = process;
  const type = path === "-" ? undefined : files.stat(path, follow).type;
  if (type === DIRECTORY) return ["directory", "inode/directory"];
  if (type === CHARACTER_DEVICE) return ["character special", "inode/chardevice"];
  if (type === SYMLINK)
    return [`${files.find(path) ? "" : "broken "}symbolic link to ${files.readlink(path)}`, "inode/symlink"];
  using input = process.input(path);
  let head = "";
  for await (const chunk of input.chunks(READ_BYTES)) head += chunk;
  if (head === "") return ["empty", path === "-" ? "application/x-empty" : "inode/x-empty"];
  if (head.length === 1) return ["very short file (no magic)", "application/octet-stream"];
  if (head.startsWith("\x7fELF")) return await elfKind(head, input);
  const encoding = encodingOf(head.slice(0, ENCODING_BYTES), head.length > ENCODING_BYTES);
  const kind = binaryKind(head) ?? (encoding && (dataKind(head) ?? textKind(encoding)));
  return [...(kind ?? (["data", "application/octet-stream"] satisfies Kind)), encoding?.charset];
}

export async function file(process: Process): Promise<void> {
  const { options, operands } = parseOptions(process, OPTIONS);
  expectOperands(process, operands, 1);
  const width = options.noPadding ? 0 : widest(operands);
  for (const path of operands) {
    let answer: Bytes;
    try {
      const [description, type, charset = "binary"] = await identify(process, path, options.follow === true);
      const both = options.mime || (options.type && options.charset);
      answer = both ? `${type}; charset=${charset}` : options.type ? type : options.charset ? charset : description;
    } catch (thrown) {
      answer = `cannot open \`${path}' (${systemError(thrown).message})`;
    }
    const label = `${path === "-" ? "/dev/stdin" : escapeUnprintable(path)}: ${" ".repeat(Math.max(0, width - displayWidth(path)))}`;
    await process.stdout.write(`${options.brief ? "" : label}${answer}\n`);
  }
}
