import { baseName, dirName, Failure, type Process, parseOptions, quoteValue } from "../lib/command.ts";

export async function basename(process: Process): Promise<void> {
  const table = { multiple: "-a --multiple", suffix: "-s --suffix=", zero: "-z --zero" } as const;
  const { options, operands } = parseOptions(process, table, { inOrder: true });
  const isList = options.multiple || options.suffix !== undefined;
  if (operands.length === 0) throw new Failure("missing operand");
  if (!isList && operands[2] !== undefined) throw new Failure(`extra operand ${quoteValue(operands[2])}`);
  const suffix = isList ? options.suffix : operands[1];
  for (const name of (isList ? operands : operands.slice(0, 1)).map(baseName)) {
    const stem = suffix && name !== suffix && name.endsWith(suffix) ? name.slice(0, -suffix.length) : name;
    await process.stdout.write(stem + (options.zero ? "\0" : "\n"));
  }
}

export async function dirname(process: Process): Promise<void> {
  const { options, operands } = parseOptions(process, { zero: "-z --zero" });
  if (operands.length === 0) throw new Failure("missing operand");
  for (const path of operands) await process.stdout.write(dirName(path) + (options.zero ? "\0" : "\n"));
}
