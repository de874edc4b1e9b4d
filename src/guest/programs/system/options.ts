import type { Bytes } from "./bytes.ts";
import { Failure, refuse, Usage } from "./errors.ts";

/**
 * Each option's spellings, by a name of ours: `{ lines: "-n --lines=", quiet: "-q --quiet", color: "--color=?" }`.
 * A final `=` says that it takes a value, and `=?` that it may, if attached. Whatever is not declared is refused.
 */
export type OptionTable = Record<string, string>;

export interface Parsed<Table extends OptionTable> {
  /** The last value of each option that was given. An optional value that was left out is "". */
  options: { -readonly [Name in keyof Table]?: Table[Name] extends `${string}=${"" | "?"}` ? Bytes : true };
  /** Every option in order, for those that repeat or override each other. */
  given: [name: keyof Table, value: Bytes][];
  operands: Bytes[];
}

interface Settings<Table> {
  /** The first operand ends the options, as for a command that runs another. */
  inOrder?: boolean;
  /** The option that `-5` gives a value to. */
  number?: keyof Table;
  /** The exit status for an option that lacks its value. */
  usageStatus?: number;
}

type Spellings = Map<string, { name: string; value: "none" | "required" | "optional" }>;
const compiled = new WeakMap<OptionTable, Spellings>();

function spellingsOf(table: OptionTable): Spellings {
  const spellings: Spellings = compiled.get(table) ?? new Map();
  if (spellings.size > 0) return spellings;
  for (const [name, declared] of Object.entries(table)) {
    const value = declared.endsWith("=?") ? "optional" : declared.endsWith("=") ? "required" : "none";
    for (const spelling of declared.replace(/=\??$/, "").split(" ")) spellings.set(spelling, { name, value });
  }
  compiled.set(table, spellings);
  return spellings;
}

/** Reads arguments as GNU's `getopt_long` does, except that a long option must be spelt in full. */
export function parseOptions<const Table extends OptionTable>(
  { name: command, args }: { name: Bytes; args: readonly Bytes[] },
  table: Table,
  { inOrder, number, usageStatus }: Settings<Table> = {},
): Parsed<Table> {
  const spellings = spellingsOf(table);
  const options: Record<string, Bytes | true> = {};
  const given: Parsed<Table>["given"] = [];
  const operands: Bytes[] = [];
  let next = 0;

  /** Says whether the option used what was attached to it. */
  function take(spelling: string, attached: Bytes | undefined): boolean {
    if (spelling === "--help") throw new Usage(`Usage: ${command} [OPTION]... [OPERAND]...\n${offer(spellings)}`, 0);
    const option = spellings.get(spelling) ?? refuse(`${command}: the option ${spelling}`, offer(spellings));
    const isLong = spelling.startsWith("--");
    if (option.value === "none" && isLong && attached !== undefined) {
      throw new Failure(`option '${spelling}' doesn't allow an argument`, usageStatus);
    }
    const value =
      option.value === "required" ? (attached ?? args[next++]) : option.value === "none" ? "" : (attached ?? "");
    if (value === undefined) {
      const problem = isLong ? `'${spelling}' requires an argument` : `requires an argument -- '${spelling[1]}'`;
      throw new Failure(`option ${problem}\nTry '${command} --help' for more information.`, usageStatus);
    }
    options[option.name] = option.value === "none" ? true : value;
    given.push([option.name, value]);
    return option.value !== "none";
  }

  while (next < args.length) {
    const arg = args[next++] as Bytes;
    if (arg === "--") break;
    if (arg === "-" || !arg.startsWith("-")) {
      operands.push(arg);
      if (inOrder) break;
    } else if (arg.startsWith("--")) {
      const equals = arg.indexOf("=");
      take(equals < 0 ? arg : arg.slice(0, equals), equals < 0 ? undefined : arg.slice(equals + 1));
    } else {
      for (let at = 1; at < arg.length; at++) {
        const digits = number === undefined ? undefined : /^\d+/.exec(arg.slice(at))?.[0];
        if (digits !== undefined) {
          options[number as string] = digits;
          given.push([number as string, digits]);
          at += digits.length - 1;
        } else if (take(`-${arg[at]}`, arg.slice(at + 1) || undefined)) break;
      }
    }
  }
  return { options: options as Parsed<Table>["options"], given, operands: operands.concat(args.slice(next)) };
}

function offer(spellings: Spellings): string {
  const first = new Map([...spellings].reverse().map(([spelling, { name }]) => [name, spelling]));
  return first.size === 0 ? "It takes no options here." : `It takes ${[...first.values()].sort().join(" ")}.`;
}
