import { type Bytes, insist, type Process, quote, refuse } from "../system.ts";
import { parseSize } from "./shared/sizes.ts";

const OPERAND = /^(?:(if|of|bs|count|skip)=(.*)|(status)=(none|noxfer)|iflag=fullblock)$/s;

/** Every block is read in full, as with `iflag=fullblock`. It does not report its speed. */
export async function dd(process: Process): Promise<void> {
  const given = new Map<string | undefined, Bytes | undefined>();
  for (const arg of process.args) {
    const [, name, value, status = name, level = value] =
      OPERAND.exec(arg) ?? refuse(`dd: ${arg}`, "It takes if, of, bs, count, skip and status=none.");
    given.set(status, level);
  }
  const [from, to, count] = [given.get("if"), given.get("of"), given.get("count")];
  const block = parseSize(given.get("bs") ?? "512", "invalid number", 1);
  const start = block * parseSize(given.get("skip") ?? "0", "invalid number");
  const end = count === undefined ? Infinity : start + block * parseSize(count, "invalid number");
  using input = insist(`failed to open ${quote(from ?? "")}`, () => process.input(from ?? "-"));
  const open = () => (to === undefined ? process.stdout.share() : process.files.open(to, "write"));
  using output = insist(`failed to open ${quote(to ?? "")}`, open);
  let read = 0;
  for await (const chunk of input.chunks(end)) {
    await output.write(chunk.slice(Math.max(0, start - read)));
    read += chunk.length;
  }
  const copied = Math.max(0, read - start);
  const records = `${Math.floor(copied / block)}+${Number(copied % block > 0)} records`;
  if (given.get("status") !== "none") await process.stderr.write(`${records} in\n${records} out\n`);
}
