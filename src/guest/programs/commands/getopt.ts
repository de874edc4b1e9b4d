import { type Bytes, type Process, parseOptions } from "../system.ts";
import { singleQuoted } from "./shared/escapes.ts";
import { usageError, valuesOf } from "./shared/operands.ts";

const OPTIONS = {
  short: "-o --options=",
  long: "-l --long --longoptions=",
  name: "-n --name=",
  quiet: "-q --quiet",
  unquoted: "-u --unquoted",
  test: "-T --test",
} as const;

/** One colon after an option says that it needs a value, and two that it may have one. */
const colonsOf = (declared: Bytes, pattern: RegExp): Map<Bytes, Bytes> =>
  new Map(Array.from(declared.matchAll(pattern), ([, name = "", colons = ""]) => [name, colons]));

export async function getopt(process: Process): Promise<number> {
  const isOld = !process.args[0]?.startsWith("-");
  const { options, operands, given } = parseOptions(
    { ...process, args: isOld ? ["-u", "--", ...process.args] : process.args },
    OPTIONS,
    { inOrder: true, usageStatus: 2 },
  );
  if (options.test) return 4;
  const declared = options.short ?? operands.shift();
  if (declared === undefined) throw usageError(process, "missing optstring argument", 2);
  const shorts = colonsOf(declared.replace(/^[-+]/, ""), /([^:])(:{0,2})/g);
  const longs = colonsOf(valuesOf(given, "long").join(","), /([^:, \t\n]+)(:{0,2})/g);
  const quoted = (text: Bytes): Bytes => (options.unquoted ? text : singleQuoted(text));
  const [found, rest, errors]: [Bytes[], Bytes[], Bytes[]] = [[], [], []];

  function take(option: Bytes, colons: Bytes, attached: Bytes | undefined, ifMissing: Bytes): void {
    const value = attached ?? (colons === ":" ? operands.shift() : "");
    if (value === undefined) errors.push(ifMissing);
    else found.push(colons ? `${option} ${quoted(value)}` : option);
  }
  function takeLong(arg: Bytes): void {
    const [, start = "", attached] = /^--([^=]*)(?:=(.*))?$/s.exec(arg) ?? [];
    const names = longs.has(start) ? [start] : [...longs.keys()].filter((name) => name.startsWith(start));
    const [option, colons = ""] = [`--${names[0]}`, longs.get(names[0] ?? "")];
    if (names.length === 0) errors.push(`unrecognized option '${arg}'`);
    else if (names.length > 1) errors.push(`option '${arg}' is ambiguous; possibilities: '--${names.join("' '--")}'`);
    else if (!colons && attached !== undefined) errors.push(`option '${option}' doesn't allow an argument`);
    else take(option, colons, attached, `option '${option}' requires an argument`);
  }
  function takeShorts(arg: Bytes): void {
    for (const [at, letter] of [...arg.slice(1)].entries()) {
      const colons = shorts.get(letter);
      if (colons === undefined) errors.push(`invalid option -- '${letter}'`);
      else take(`-${letter}`, colons, arg.slice(at + 2) || undefined, `option requires an argument -- '${letter}'`);
      if (colons) return;
    }
  }

  for (let arg = operands.shift(); arg !== undefined && arg !== "--"; arg = operands.shift()) {
    if (arg.startsWith("--")) takeLong(arg);
    else if (/^-./s.test(arg)) takeShorts(arg);
    else {
      (declared.startsWith("-") ? found : rest).push(quoted(arg));
      if (declared.startsWith("+")) break;
    }
  }
  const isQuiet = options.quiet || /^[-+]?:/.test(declared);
  for (const error of isQuiet ? [] : errors) await process.stderr.write(`${options.name ?? "getopt"}: ${error}\n`);
  await process.stdout.write(` ${[...found, "--", ...rest, ...operands.map(quoted)].join(" ")}\n`);
  return errors.length > 0 ? 1 : 0;
}
