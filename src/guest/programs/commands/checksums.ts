import { createHash } from "node:crypto";
import {
  type Bytes,
  forWriting,
  type Process,
  parseOptions,
  quoteIfNeeded,
  refuse,
  type Stream,
  splitLines,
} from "../system.ts";
import { eachInput, usageError } from "./shared/operands.ts";

const OPTIONS = {
  binary: "-b --binary",
  check: "-c --check",
  ignoreMissing: "--ignore-missing",
  quiet: "--quiet",
  status: "--status",
  strict: "--strict",
  tag: "--tag",
  zero: "-z --zero",
  ignored: "-t --text",
} as const;

const ESCAPES: Record<string, string> = { "\\": "\\\\", "\n": "\\n", "\r": "\\r" };
const escapeName = (name: Bytes): Bytes => name.replace(/[\\\n\r]/g, (byte) => `${ESCAPES[byte]}`);
const unescapeName = (name: Bytes): Bytes =>
  name.replace(/\\./g, (pair) => Object.keys(ESCAPES).find((byte) => ESCAPES[byte] === pair) ?? pair);

async function digestOf(algorithm: string, input: Stream): Promise<string> {
  const hash = createHash(algorithm);
  for (let chunk = await input.read(); chunk !== undefined; chunk = await input.read()) hash.update(forWriting(chunk));
  return hash.digest("hex");
}

async function checksum(process: Process): Promise<void> {
  const { options, operands } = parseOptions(process, OPTIONS);
  if (options.status && !options.check)
    throw usageError(process, "the --status option is meaningful only when verifying checksums");
  const algorithm = process.name.replace("sum", "");
  const tag = algorithm.toUpperCase();

  async function print(input: Stream, name: Bytes): Promise<void> {
    const [digest, shown] = [await digestOf(algorithm, input), options.zero ? name : escapeName(name)];
    const line = options.tag ? `${tag} (${shown}) = ${digest}` : `${digest} ${options.binary ? "*" : " "}${shown}`;
    await process.stdout.write(`${shown === name ? "" : "\\"}${line}${options.zero ? "\0" : "\n"}`);
  }

  async function check(list: Stream, listName: Bytes): Promise<void> {
    const hex = `([\\da-fA-F]{${createHash(algorithm).digest("hex").length}})`;
    const form = new RegExp(`^[ \t]*(\\\\?)(?:${hex}[ \t][ *]?(.+?)|${tag} ?\\((.+)\\) ?= ?${hex})\r?$`, "s");
    const counts = { malformed: 0, unread: 0, wrong: 0, right: 0, missing: 0 };
    const lines = splitLines(await list.readAll()).filter((line) => !/^(#|\r?$)/.test(line));
    for (const line of lines) {
      const [, escaped, first, name = "", tagged = name, wanted = first] = form.exec(line) ?? [];
      const path = escaped ? unescapeName(tagged) : tagged;
      let outcome: keyof typeof counts = !wanted
        ? "malformed"
        : options.ignoreMissing && !process.files.find(path)
          ? "missing"
          : "unread";
      if (outcome === "unread") {
        await eachInput(process, [path], async (input) => {
          outcome = (await digestOf(algorithm, input)) === wanted?.toLowerCase() ? "right" : "wrong";
        });
      }
      counts[outcome]++;
      const verdict = { unread: "FAILED open or read", wrong: "FAILED", right: !options.quiet && "OK" }[
        outcome as string
      ];
      if (verdict && !options.status)
        await process.stdout.write(`${path.includes("\n") ? `\\${tagged}` : path}: ${verdict}\n`);
    }
    const shownList = quoteIfNeeded(listName === "-" ? "standard input" : listName);
    if (counts.malformed === lines.length)
      return process.fail(`${shownList}: no properly formatted checksum lines found`);
    const warn = (count: number, one: string, many: string, problem: string): void => {
      if (count > 0 && !options.status) process.warn(`WARNING: ${count} ${count === 1 ? one : many} ${problem}`);
    };
    warn(counts.malformed, "line is", "lines are", "improperly formatted");
    warn(counts.unread, "listed file", "listed files", "could not be read");
    warn(counts.wrong, "computed checksum", "computed checksums", "did NOT match");
    if (options.ignoreMissing && counts.right === 0) process.fail(`${shownList}: no file was verified`);
    if (counts.wrong > 0 || (options.strict && counts.malformed > 0)) process.status = 1;
  }

  await eachInput(process, operands, options.check ? check : print);
}

export async function shasum(process: Process): Promise<number> {
  const { options, given, operands } = parseOptions(process, { size: "-a --algorithm=", check: "-c --check" });
  const name = `sha${options.size ?? 1}sum`;
  if (!/^sha(1|224|256|384|512)sum$/.test(name)) refuse(`shasum: the algorithm ${options.size}`);
  if (options.check && given.length === 1) refuse("shasum: -c without -a");
  return process.run([name, ...(options.check ? ["-c"] : []), "--", ...operands]);
}

const CRC_TABLE = Int32Array.from({ length: 256 }, (_, byte) => {
  let crc = byte << 24;
  for (let bit = 0; bit < 8; bit++) crc = (crc << 1) ^ (crc < 0 ? 0x04c11db7 : 0);
  return crc;
});

/** POSIX's CRC, which is not zlib's. */
export async function cksum(process: Process): Promise<void> {
  const { operands } = parseOptions(process, {});
  await eachInput(process, operands, async (input, name) => {
    let [crc, size] = [0, 0];
    const add = (byte: number): void => {
      crc = (crc << 8) ^ (CRC_TABLE[((crc >>> 24) ^ byte) & 255] as number);
    };
    for (let chunk = await input.read(); chunk !== undefined; chunk = await input.read()) {
      for (let at = 0; at < chunk.length; at++) add(chunk.charCodeAt(at));
      size += chunk.length;
    }
    for (let rest = size; rest > 0; rest = Math.floor(rest / 256)) add(rest % 256);
    await process.stdout.write(`${~crc >>> 0} ${size}${operands.length > 0 ? ` ${name}` : ""}\n`);
  });
}

export {
  checksum as md5sum,
  checksum as sha1sum,
  checksum as sha224sum,
  checksum as sha256sum,
  checksum as sha384sum,
  checksum as sha512sum,
};
