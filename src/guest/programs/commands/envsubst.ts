import { type Bytes, type Process, parseOptions } from "../system.ts";
import { copyBlocks, expectOperands, joinLines } from "./shared/operands.ts";

const VARIABLE = /\$(?:[A-Za-z_]\w*|\{[A-Za-z_]\w*\})/g;

const nameOf = (reference: Bytes): Bytes => reference.replace(/[${}]/g, "");

export async function envsubst(process: Process): Promise<void> {
  const { options, operands } = parseOptions(process, { list: "-v --variables" });
  expectOperands(process, operands, options.list ? 1 : 0, 1);
  const wanted = operands[0] === undefined ? undefined : (operands[0].match(VARIABLE) ?? []).map(nameOf);
  if (options.list) return process.stdout.write(joinLines(wanted ?? []));
  const value = (reference: Bytes): Bytes =>
    wanted && !wanted.includes(nameOf(reference)) ? reference : (process.env.get(nameOf(reference)) ?? "");
  await copyBlocks(process.stdin, process, (lines) => lines.replace(VARIABLE, value));
}
