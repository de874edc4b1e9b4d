import { type Bytes, changeCase, fromText, type Locale, localeOf, type Process, refuse } from "../../system.ts";
import { compile, type Regex } from "../regex.ts";
import { byContent, bySeparator, byWidths, InputRecord, type Splitter } from "./fields.ts";
import { Redirections } from "./io.ts";
import { typedKeys } from "./key-types.ts";
import { readEscapes } from "./lexer.ts";
import { sortedKeys } from "./order.ts";
import { nonFinite, sprintf } from "./printf.ts";
import { ProcessInfo } from "./procinfo.ts";
import type { Separator } from "./reader.ts";
import {
  fatal,
  fromInput,
  IntegerKey,
  NumericText,
  notScalar,
  settled,
  type Table,
  toBoolean,
  toNumber,
  UNSET,
  type Value,
} from "./values.ts";

const MAX_CACHED = 1024;
const KNOWN_ESCAPE = /[-0-7abfnrtvxyBsSwW<>`'{}()|*+?.^$\\[\]/\n]/;

/** The built-in variables that hold a plain value. A `$` keeps every name clear of JavaScript's own. */
const initialGlobals = () => ({
  ...{ $NR: 0, $FNR: 0, $RT: "", $FILENAME: "", $ERRNO: "", $ARGC: 0, $ARGIND: 0, $RSTART: 0, $RLENGTH: 0 },
  ...{ $OFS: " ", $ORS: "\n", $SUBSEP: "\x1c", $CONVFMT: "%.6g", $OFMT: "%.6g" },
  ...{ $ARGV: new Map(), $ENVIRON: new Map(), $PROCINFO: new ProcessInfo() },
});

export type Globals = Record<keyof ReturnType<typeof initialGlobals>, Value> & Record<string, Value>;

/** The state of a running program, and the operations that depend on its variables. */
export class Runtime {
  readonly globals: Globals = initialGlobals();
  readonly process: Process;
  readonly locale: Locale;
  readonly record: InputRecord;
  readonly io: Redirections;
  status = 0;
  /** Of the program's text, for messages. */
  line = 0;
  ignoresCase = false;
  readonly #regexes = new Map<string, Regex>();
  readonly #warnings = new Set<Bytes>();
  #splitter: Splitter | undefined;
  /** Whichever was set last decides how records are split. */
  #splitsBy = "$FS";
  #separator: Separator = "\n";

  constructor(process: Process) {
    this.process = process;
    this.locale = localeOf(process.env);
    this.record = new InputRecord({
      splitter: () => this.#splitter ?? this.#makeSplitter(),
      text: this.text,
      outputSeparator: () => this.text(this.globals.$OFS),
    });
    this.io = new Redirections(process, {
      locale: this.locale,
      separator: () => this.#separator,
      environment: () =>
        new Map(
          Array.from(this.globals.$ENVIRON as Table, ([name, value]) => [fromText(name), fromText(this.text(value))]),
        ),
      report: (name, text) => Object.assign(this.globals, { [name]: text }),
    });
    Object.defineProperty(this.globals, "$NF", {
      get: () => this.record.count,
      set: (value: Value) => {
        this.record.count = Math.trunc(toNumber(value));
      },
    });
    for (const [name, initial] of Object.entries({
      $FS: " ",
      $FPAT: "[^[:space:]]+",
      $FIELDWIDTHS: "",
      $RS: "\n",
      $IGNORECASE: 0,
    })) {
      let held: Value = initial;
      const set = (value: Value): void => {
        held = value;
        this.#changed(name, value);
      };
      Object.defineProperty(this.globals, name, { get: () => held, set });
    }
  }

  #changed(name: string, value: Value): void {
    this.#splitter = undefined;
    if (name === "$RS") this.#separator = this.text(value).length > 1 ? this.regex(this.text(value)) : this.text(value);
    else if (name !== "$IGNORECASE") this.#splitsBy = name;
    else {
      this.ignoresCase = toBoolean(value);
      this.#regexes.clear();
    }
  }

  #makeSplitter(): Splitter {
    const setting = this.text(this.globals[this.#splitsBy] ?? UNSET);
    // In a paragraph, a line's end also ends a field.
    const inParagraph = this.#separator === "" && setting.length === 1 && setting !== " ";
    if (this.#splitsBy === "$FPAT") this.#splitter = byContent(this.regex(setting));
    else if (this.#splitsBy === "$FIELDWIDTHS") this.#splitter = byWidths(setting);
    else this.#splitter = bySeparator(inParagraph ? `[\n${setting.replace(/[\\\]]/, "\\$&")}]` : setting, this.regex);
    return this.#splitter;
  }

  recordSeparator(): Separator {
    return this.#separator;
  }

  /** Each warning is given once. */
  warn(line: number, message: Bytes): void {
    if (!this.#warnings.has(message)) this.process.warn(`${line ? `cmd. line:${line}: ` : ""}warning: ${message}`);
    this.#warnings.add(message);
  }

  /** Performs a `name=value` of the command line, if that is what `text` is. */
  assign(text: Bytes): boolean {
    const [, name, value = ""] = /^([A-Za-z_]\w*)=(.*)$/s.exec(text) ?? [];
    if (name === undefined) return false;
    if (this.globals[`$${name}`] instanceof Map) notScalar();
    this.globals[`$${name}`] = fromInput(this.locale.decode(readEscapes(value, (message) => this.warn(0, message))));
    return true;
  }

  readonly text = (value: Value): string =>
    typeof value === "string" ? value : this.#format(value, this.globals.$CONVFMT);

  printed(value: Value): string {
    return typeof value === "string" ? value : this.#format(value, this.globals.$OFMT);
  }

  #format(value: Exclude<Value, string>, format: Value): string {
    if (value instanceof IntegerKey) return settled(value) as string;
    if (typeof value !== "number") return value instanceof NumericText ? value.text : notScalar();
    if (Number.isInteger(value)) return Number.isSafeInteger(value) ? `${value}` : `${BigInt(value)}`;
    return Number.isFinite(value)
      ? sprintf(typeof format === "string" ? format : "%.6g", [value], String)
      : nonFinite(value);
  }

  /** NaN if the two have no order. */
  compare(left: Value, right: Value): number {
    if (typeof left !== "string" && typeof right !== "string") {
      const [a, b] = [toNumber(left), toNumber(right)];
      return a === b ? 0 : a - b;
    }
    const a = this.folded(this.text(left));
    const b = this.folded(this.text(right));
    return a === b ? 0 : a < b ? -1 : 1;
  }

  folded(text: string): string {
    return this.ignoresCase ? changeCase(text, false) : text;
  }

  readonly regex = (source: string): Regex => this.#regexes.get(source) ?? this.#compile(source);

  #compile(source: string): Regex {
    for (const [, sign = ""] of source.matchAll(/\\(.)/gsu)) {
      if (!KNOWN_ESCAPE.test(sign))
        this.warn(this.line, `regexp escape sequence \`\\${fromText(sign)}' is not a known regexp operator`);
    }
    if (this.#regexes.size > MAX_CACHED) this.#regexes.clear();
    // Escapes such as \303\251 spell one character between them.
    const pattern = source.replace(/\\\\|(?:\\[23][0-7]{2}|\\x[89a-fA-F][\da-fA-F])+/g, (run) =>
      run === "\\\\" ? run : this.locale.decode(readEscapes(run, String)),
    );
    const options = { syntax: "awk", ignoreCase: this.ignoresCase, bytes: this.locale.bytes } as const;
    const regex = compile(pattern, options, (message) => fatal(`invalid regexp: ${message}: /${source}/`));
    this.#regexes.set(source, regex);
    return regex;
  }

  keys(table: Table, withTypes: boolean): Value[] {
    if (table instanceof ProcessInfo) refuse("awk: a loop over PROCINFO");
    const order = this.text((this.globals.$PROCINFO as Table).get("sorted_in") ?? "");
    const keys = sortedKeys(table, order, this.text);
    return withTypes ? typedKeys(table, keys, order) : keys;
  }
}
