import { Buffer } from "node:buffer";
import { type Bytes, Failure, type Process, parseOptions } from "../system.ts";
import { eachInput, expectOperands } from "./shared/operands.ts";
import { parseSize } from "./shared/sizes.ts";

const OPTIONS = { decode: "-d --decode", lenient: "-i --ignore-garbage", width: "-w --wrap=" } as const;

const decode = (text: string): Bytes => Buffer.from(text, "base64").toString("latin1");

export async function base64(process: Process): Promise<void> {
  const { options, operands } = parseOptions(process, OPTIONS);
  const { stdout } = process;
  expectOperands(process, operands, 0, 1);
  const width = parseSize(options.width ?? "76", "invalid wrap size");
  const line = new RegExp(`.{1,${width || 1}}`, "g");

  function encoded(bytes: Bytes): Bytes {
    const text = Buffer.from(bytes, "latin1").toString("base64");
    return width ? text.replace(line, "$&\n") : text;
  }

  /** What comes before a fault is still written. */
  async function writeDecoded(text: Bytes): Promise<void> {
    for (const [run, digits = "", padding = ""] of text.matchAll(/(?!$)([A-Za-z\d+/]*)(={0,2})/g)) {
      await stdout.write(decode(digits));
      if (run === "" || run.length % 4 !== 0 || (padding && !digits)) throw new Failure("invalid input");
    }
  }

  // Whole groups, and for encoding whole lines, do not depend on what follows.
  const step = options.decode ? 4 : 3 * (width || 1);
  const write = (bytes: Bytes) => (options.decode ? writeDecoded(bytes) : stdout.write(encoded(bytes)));
  await eachInput(process, operands, async (input) => {
    let held = "";
    for (let chunk = await input.read(); chunk !== undefined; chunk = await input.read()) {
      held += options.decode ? chunk.replace(options.lenient ? /[^A-Za-z\d+/=]/g : /\n/g, "") : chunk;
      const end = held.length - (held.length % step);
      await write(held.slice(0, end));
      held = held.slice(end);
    }
    await write(held);
  });
}
