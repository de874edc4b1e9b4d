import { type Process, parseOptions, refuse } from "../system.ts";
import { eachInput } from "./shared/operands.ts";
import { parseSize } from "./shared/sizes.ts";

const OPTIONS = {
  name: "-f --print-file-name",
  least: "-n --bytes=",
  radix: "-t --radix=",
  ignored: "-a --all",
} as const;
const RADIXES: Record<string, number> = { d: 10, o: 8, x: 16 };

export async function strings(process: Process): Promise<void> {
  const { options, operands } = parseOptions(process, OPTIONS, { number: "least" });
  const run = new RegExp(`[\t -~]{${parseSize(options.least ?? "4", "invalid minimum string length", 1)},}`, "g");
  const radix = options.radix && (RADIXES[options.radix] ?? refuse(`strings: the radix ${options.radix}`));
  await eachInput(process, operands, async (input, name) => {
    const label = options.name ? `${name === "-" ? "{standard input}" : name}: ` : "";
    let offset = 0;
    for (let block = await input.readBlock(); block; block = await input.readBlock()) {
      const place = (index: number): string => (radix ? `${(offset + index).toString(radix).padStart(7)} ` : "");
      await process.stdout.write(
        Array.from(block.matchAll(run), (found) => `${label}${place(found.index)}${found[0]}\n`).join(""),
      );
      offset += block.length;
    }
  });
}
