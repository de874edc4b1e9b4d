import { type Bytes, Failure, type Locale, refuse } from "../../system.ts";
import { compile, type Regex } from "../regex.ts";
import { Scanner } from "../shared/scanner.ts";
import { convertEscapes, parseReplacement, plainText, type Replacement } from "./text.ts";

/** An `-e` or an `-f`. */
export interface Chunk {
  text: Bytes;
  file?: Bytes;
}

/** An empty pattern has no `regex`, and means the last one used. */
export type Address =
  | { kind: "line" | "+" | "~"; number: number }
  | { kind: "every"; number: number; step: number }
  | { kind: "last" }
  | { kind: "match"; regex: Regex | undefined };

export class Instruction {
  name = "";
  from: Address | undefined;
  to: Address | undefined;
  negated = false;
  /** The text of `a`, `i` and `c`, a label, or the name of a file. */
  text = "";
  /** Where `{`, `b`, `t` and `T` go, the status of `q`, the width of `l`, or which match `s` starts at. */
  number: number | undefined;
  regex: Regex | undefined;
  replacement: Replacement | undefined;
  global = false;
  prints = false;
  mapping: Map<string, string> | undefined;
  range: "before" | "inside" | "after" = "before";
  lastLine = 0;
}

interface Dialect {
  syntax: "basic" | "extended";
  locale: Locale;
  lineEnd: string;
}

export function parseScript(chunks: Chunk[], { syntax, locale, lineEnd }: Dialect): Instruction[] {
  const source = chunks.map(({ text }) => text).join("\n");
  const script: Instruction[] = [];
  const openBlocks: Instruction[] = [];
  const scanner = new Scanner(source);
  const { take } = scanner;

  function fail(message: Bytes, position = scanner.at): never {
    let [rest, expressions] = [position, 0];
    const { text, file } = chunks.find((chunk, index) => {
      expressions += Number(chunk.file === undefined);
      if (rest <= chunk.text.length + 1 || index === chunks.length - 1) return true;
      rest -= chunk.text.length + 1;
      return false;
    }) as Chunk;
    const line = text.slice(0, rest).split("\n").length;
    const place = file
      ? `file ${file} line ${line}`
      : `-e expression #${expressions}, char ${Math.min(rest, text.length)}`;
    throw new Failure(`${place}: ${message}`);
  }

  /** Up to the next `delimiter`, which a backslash hides, and in a pattern also brackets. */
  function delimited(delimiter: string, isPattern: boolean, what: string): Bytes {
    let text = "";
    while (source[scanner.at] !== delimiter) {
      const [part = ""] =
        (isPattern ? take(/\[\^?\]?(?:\[([.:=]).*?\1\]|[^\]\n])*\]|\\[\s\S]|[^\n\\[]/y) : take(/\\[\s\S]|[^\n\\]/y)) ??
        fail(`unterminated ${what}`, scanner.at + (take(/\[.*/y)?.[0]?.length ?? 0));
      text += part === `\\${delimiter}` && (isPattern || delimiter !== "&") ? delimiter : part;
    }
    scanner.at++;
    return text;
  }

  function pattern(text: Bytes, flags: string): Regex | undefined {
    if (text === "") return /[im]/i.test(flags) ? fail("cannot specify modifiers on empty regexp") : undefined;
    const options = { syntax, ignoreCase: /i/i.test(flags), lineEnd: /m/i.test(flags) ? lineEnd : undefined };
    return compile(locale.decode(convertEscapes(text)), { ...options, bytes: locale.bytes }, fail);
  }

  function address(): Address | undefined {
    const [, sign, digits, step] = take(/[ \t]*([+~]?)(\d+)(?:[ \t]*~[ \t]*(\d*))?/y) ?? [];
    if (digits && Number(step) > 0) return { kind: "every", number: Number(digits), step: Number(step) };
    if (digits) return { kind: (sign as "+" | "~") || "line", number: Number(digits) };
    if (take(/[ \t]*\$/y)) return { kind: "last" };
    const [opening, custom = "/"] = take(/[ \t]*(?:\/|\\(.))/y) ?? [];
    if (!opening) return undefined;
    return {
      kind: "match",
      regex: pattern(delimited(custom, true, "address regex"), take(/(?:[ \t]*[IM])*/y)?.[0] ?? ""),
    };
  }

  function fileName(): Bytes {
    return take(/[ \t]*([^\n]*)/y)?.[1] || fail("missing filename in r/R/w/W commands");
  }

  function substitution(command: Instruction): void {
    const [delimiter = ""] = take(/[^\n\\]/y) ?? fail("unterminated `s' command");
    const [left, right] = [delimited(delimiter, true, "`s' command"), delimited(delimiter, false, "`s' command")];
    const [flags = ""] = take(/[gpiImMe\d \t]*/y) ?? [];
    if (flags.includes("e")) refuse("sed: the e flag", "Pipe the output to sh.");
    if (/g.*g/.test(flags)) fail("multiple `g' options to `s' command");
    if (/p.*p/.test(flags)) fail("multiple `p' options to `s' command");
    if (/\d\D+\d/.test(flags)) fail("multiple number options to `s' command");
    command.global = flags.includes("g");
    command.prints = flags.includes("p");
    command.number = Number(/\d+/.exec(flags) ?? 1) || fail("number option to `s' command may not be zero");
    if (take(/w/y)) command.text = fileName();
    else if (!take(/[;\n]|\r\n|$|(?=[}#])/y)) fail("unknown option to `s'", scanner.at + 1);
    command.regex = pattern(left, flags);
    command.replacement = parseReplacement(
      locale.decode(convertEscapes(right, (byte) => byte.replace(/[\\&]/, "\\$&"))),
    );
    const { highestGroup } = command.replacement;
    if (highestGroup > (command.regex?.groups ?? 9)) fail(`invalid reference \\${highestGroup} on \`s' command's RHS`);
  }

  function transliteration(): Map<string, string> {
    const [delimiter = ""] = take(/[^\n\\]/y) ?? fail("unterminated `y' command");
    const side = (): string[] => [
      ...locale.decode(convertEscapes(delimited(delimiter, false, "`y' command")).replaceAll("\\\\", "\\")),
    ];
    const [from, to] = [side(), side()];
    if (from.length !== to.length) fail("strings for `y' command are different lengths");
    return new Map(from.map((each, index) => [each, to[index] as string] as const).reverse());
  }

  /** Says whether the command must be followed by its end. */
  function operands(command: Instruction): boolean {
    const { name } = command;
    if ("aic".includes(name)) {
      if (take(/[ \t]*$/y)) fail("expected \\ after `a', `c' or `i'");
      if (take(/[ \t]*\\$/y)) return false;
      const [, text = ""] = take(/[ \t]*(?:\\\n|\\(?=.))?((?:(?<=\\)\\(?!$))?(?:\\[\s\S]|[^\n\\])*)\\?/y) ?? [];
      command.text = `${locale.decode(plainText(text))}\n`;
    } else if (":btT".includes(name)) {
      command.text = take(name === ":" ? /[ \t]*([^\s;]*)/y : /[ \t]*([^\s;}]*)/y)?.[1] ?? "";
      if (name === ":" && !command.text) fail('":" lacks a label');
    } else if ("rRwW".includes(name)) command.text = fileName();
    else if (name === "s") substitution(command);
    else if (name === "{") openBlocks.push(command);
    else if (name === "#" || name === "v") take(name === "#" ? /[^\n]*/y : /[^\n;]*/y);
    else if (name === "e") refuse("sed: the e command", "Pipe the output to sh.");
    else {
      if (name === "y") command.mapping = transliteration();
      else if (name === "}") (openBlocks.pop() ?? fail("unexpected `}'")).number = script.length;
      else if ("qQl".includes(name)) command.number = take(/[ \t]*\d+/y)?.map(Number)[0];
      else if (!"=dDFgGhHnNpPxz".includes(name)) fail(`unknown command: \`${name}'`);
      return true;
    }
    return false;
  }

  while (take(/[\t-\r ;]*/y) && !scanner.isAtEnd) {
    const command = new Instruction();
    const from = address();
    const to = from && take(/[ \t]*,/y) ? (address() ?? fail("unexpected `,'", scanner.at + 1)) : undefined;
    const [, negation, name = ""] = take(/[ \t]*(!?)[ \t]*([\s\S]?)/y) ?? [];
    if (from?.kind === "+" || from?.kind === "~") fail("invalid usage of +N or ~N as first address");
    if (from?.kind === "line" && from.number === 0 && (to ? to.kind !== "match" : name !== "r")) {
      fail("invalid usage of line address 0");
    }
    if (name === "") fail("missing command");
    if (from && name === "#") fail("comments don't accept any addresses");
    if (from && ":}".includes(name))
      fail(name === ":" ? ": doesn't want any addresses" : "`}' doesn't want any addresses");
    if (to && "qQ".includes(name)) fail("command only uses one address");
    script.push(Object.assign(command, { name, from, to, negated: negation === "!" }));
    if (operands(command) && !take(/[ \t\r]*(?:[;\n]|$|(?=[}#]))/y)) {
      fail("extra characters after command", scanner.at + 1 + (take(/[ \t]*/y)?.[0]?.length ?? 0));
    }
  }
  if (openBlocks.length > 0) fail("unmatched `{'", 0);
  for (const jump of script.filter(({ name }) => "btT".includes(name))) {
    jump.number = jump.text
      ? script.findLastIndex(({ name, text }) => name === ":" && text === jump.text)
      : script.length;
    if (jump.number < 0) throw new Failure(`can't find label for jump to \`${jump.text}'`);
  }
  return script;
}
