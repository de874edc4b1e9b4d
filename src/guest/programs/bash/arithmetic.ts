import type { Bytes } from "../system.ts";
import { ShellArray } from "./arrays.ts";
import { ShellError } from "./control.ts";
import type { Shell } from "./shell.ts";

/** Bash's 64-bit arithmetic, on text whose `$` expansions are done. As in bash, it is evaluated while it is read. */

const TOKEN = /[ \t\n]*(\d[\w@#]*|[A-Za-z_]\w*|\+\+|--|\*\*|&&|\|\||(?:<<|>>|[-+*/%&^|<>=!])=?|[^ \t\n]|$)/y;
const LEVELS = ["||", "&&", "|", "^", "&", "== !=", "< > <= >=", "<< >>", "+ -", "* / %", "**"];
const PRECEDENCE = new Map(LEVELS.flatMap((level, index) => level.split(" ").map((operator) => [operator, index])));
const DIGITS = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ@_";
const MAX_DEPTH = 200;

const OPERATIONS: Record<string, (a: bigint, b: bigint) => bigint | boolean> = {
  "||": (a, b) => a !== 0n || b !== 0n,
  "&&": (a, b) => a !== 0n && b !== 0n,
  "|": (a, b) => a | b,
  "^": (a, b) => a ^ b,
  "&": (a, b) => a & b,
  "==": (a, b) => a === b,
  "!=": (a, b) => a !== b,
  "<": (a, b) => a < b,
  ">": (a, b) => a > b,
  "<=": (a, b) => a <= b,
  ">=": (a, b) => a >= b,
  "<<": (a, b) => a << (b & 63n),
  ">>": (a, b) => a >> (b & 63n),
  "+": (a, b) => a + b,
  "-": (a, b) => a - b,
  "*": (a, b) => a * b,
  "/": (a, b) => a / b,
  "%": (a, b) => a % b,
  "**": function power(a, b): bigint {
    return b === 0n ? 1n : BigInt.asIntN(64, power(BigInt.asIntN(64, a * a), b / 2n) * (b % 2n === 1n ? a : 1n));
  },
};

interface Reference {
  name: Bytes;
  key: Bytes | undefined;
}

export function evaluate(shell: Shell, text: Bytes, depth = 0): bigint {
  return /^(?:0|-?[1-9]\d{0,17})$/.test(text) ? BigInt(text) : new Evaluator(shell, text, depth).run();
}

/** The key that a subscript stands for: itself in an associative array, and otherwise its value. */
export function keyOf(shell: Shell, name: Bytes, subscript: Bytes, depth = 0): Bytes | undefined {
  const array = shell.variables.value(name);
  if (array instanceof ShellArray && array.isAssociative) return subscript || undefined;
  const index = evaluate(shell, subscript, depth);
  const key = index < 0n ? index + BigInt(array instanceof ShellArray ? array.end : 0) : index;
  return key < 0n ? undefined : `${key}`;
}

class Evaluator {
  readonly #shell: Shell;
  readonly #text: Bytes;
  readonly #depth: number;
  #token = "";
  #start = 0;
  #end = 0;
  /** Above zero in the branch that `&&`, `||` or `?:` does not take. */
  #skipping = 0;

  constructor(shell: Shell, text: Bytes, depth: number) {
    this.#shell = shell;
    this.#text = text;
    this.#depth = depth;
  }

  run(): bigint {
    this.#next();
    if (this.#depth > MAX_DEPTH) this.#fail("expression recursion level exceeded");
    const value = this.#token === "" ? 0n : this.#list();
    if (this.#token === "") return value;
    return this.#fail(
      /^[\w()?:~!=,]/.test(this.#token) ? "syntax error in expression" : "syntax error: invalid arithmetic operator",
    );
  }

  #next(): string {
    const passed = this.#token;
    TOKEN.lastIndex = this.#end;
    this.#token = TOKEN.exec(this.#text)?.[1] ?? "";
    this.#end = TOKEN.lastIndex;
    if (this.#token !== "") this.#start = this.#end - this.#token.length;
    return passed;
  }

  #fail(problem: string, start = this.#start, text = this.#text): never {
    throw new ShellError(`${text.replace(/^[ \t\n]+/, "")}: ${problem} (error token is "${text.slice(start)}")`);
  }

  #list(): bigint {
    let value = this.#conditional();
    while (this.#token === "," && this.#next()) value = this.#conditional();
    return value;
  }

  #conditional(): bigint {
    const test = this.#binary(0);
    if (this.#token === "=") this.#fail("attempted assignment to non-variable");
    if (this.#token !== "?") return test;
    this.#next();
    const yes = this.#unless(test === 0n, () => this.#list());
    if (this.#next() !== ":") this.#fail("`:' expected for conditional expression");
    const no = this.#unless(test !== 0n, () => this.#conditional());
    return test === 0n ? no : yes;
  }

  #unless(skips: boolean, read: () => bigint): bigint {
    this.#skipping += Number(skips);
    const value = read();
    this.#skipping -= Number(skips);
    return value;
  }

  #binary(lowest: number): bigint {
    let left = this.#unary();
    for (;;) {
      if (this.#token === "++" || this.#token === "--") this.#splitSigns();
      const level = PRECEDENCE.get(this.#token) ?? -1;
      if (level < lowest) return left;
      const operator = this.#next();
      const start = this.#start;
      const skips = operator === "&&" ? left === 0n : operator === "||" && left !== 0n;
      const right = this.#unless(skips, () => this.#binary(operator === "**" ? level : level + 1));
      left = this.#apply(operator, left, right, start);
    }
  }

  /** Two signs that are next to no variable are two operators. */
  #splitSigns(): void {
    this.#token = this.#token.charAt(0);
    this.#end--;
  }

  #apply(operator: string, left: bigint, right: bigint, start: number): bigint {
    if (this.#skipping > 0) return 0n;
    if (right === 0n && "/%".includes(operator)) this.#fail("division by 0", start);
    if (right < 0n && operator === "**") this.#fail("exponent less than 0");
    return BigInt.asIntN(64, BigInt(OPERATIONS[operator]?.(left, right) ?? 0));
  }

  #unary(): bigint {
    if (this.#token === "++" || this.#token === "--") {
      if (/^\s*[A-Za-z_]/.test(this.#text.slice(this.#end))) {
        const step = this.#next() === "++" ? 1n : -1n;
        const reference = this.#reference();
        return this.#store(reference, this.#load(reference) + step);
      }
      this.#splitSigns();
    }
    if (/^[A-Za-z_]/.test(this.#token)) return this.#variable();
    if (/^\d/.test(this.#token)) return this.#number();
    if (!/^[-+!~(]$/.test(this.#token)) this.#fail("syntax error: operand expected");
    const operator = this.#next();
    const value = operator === "(" ? this.#list() : this.#unary();
    if (operator === "(" && this.#next() !== ")") this.#fail("missing `)'");
    return operator === "-"
      ? BigInt.asIntN(64, -value)
      : operator === "~"
        ? ~value
        : operator === "!"
          ? BigInt(value === 0n)
          : value;
  }

  #number(): bigint {
    const [, prefix = "", digits = ""] = /^(\d+#|0[xX]|0|)(.*)$/.exec(this.#token) ?? [];
    const base = prefix.endsWith("#") ? Number.parseInt(prefix, 10) : ([10, 8, 16][prefix.length] as number);
    const fail = (problem: string): never => this.#fail(problem, this.#start, this.#text.slice(0, this.#end));
    if (base < 2 || base > 64) fail("invalid arithmetic base");
    if (prefix.endsWith("#") && digits === "") fail("invalid integer constant");
    let value = 0n;
    for (const character of base <= 36 ? digits.toLowerCase() : digits) {
      const digit = DIGITS.indexOf(character);
      if (digit < 0 || digit >= base) fail("value too great for base");
      value = value * BigInt(base) + BigInt(digit);
    }
    this.#next();
    return BigInt.asIntN(64, value);
  }

  #variable(): bigint {
    const reference = this.#reference();
    if (this.#token === "++" || this.#token === "--") {
      const old = this.#load(reference);
      this.#store(reference, old + (this.#next() === "++" ? 1n : -1n));
      return old;
    }
    if (!/^(?:<<|>>|[-+*/%&^|])?=$/.test(this.#token)) return this.#load(reference);
    const operator = this.#next().slice(0, -1);
    const start = this.#start;
    const old = operator === "" ? 0n : this.#load(reference);
    const right = this.#conditional();
    return this.#store(reference, operator === "" ? right : this.#apply(operator, old, right, start));
  }

  #reference(): Reference {
    const name = this.#token;
    let key: Bytes | undefined;
    if (this.#text[this.#end] === "[") {
      const start = ++this.#end;
      for (let open = 1; open > 0; this.#end++) {
        const character = this.#text[this.#end] ?? this.#fail("bad array subscript");
        if (character === "\\") this.#end++;
        else if (character === "[" || character === "]") open += character === "[" ? 1 : -1;
      }
      const subscript = this.#text.slice(start, this.#end - 1).replace(/\\(.)|'([^']*)'/gs, "$1$2");
      if (this.#skipping === 0)
        key = keyOf(this.#shell, name, subscript, this.#depth + 1) ?? this.#fail("bad array subscript");
    }
    this.#next();
    return { name, key };
  }

  #load({ name, key }: Reference): bigint {
    if (this.#skipping > 0) return 0n;
    const { variables, options } = this.#shell;
    if (options.has("nounset") && variables.value(name) === undefined)
      throw new ShellError(`${name}: unbound variable`, true);
    return evaluate(this.#shell, variables.get(name, key) || "0", this.#depth + 1);
  }

  #store({ name, key }: Reference, given: bigint): bigint {
    const value = BigInt.asIntN(64, given);
    if (this.#skipping === 0) this.#shell.variables.set(name, `${value}`, key);
    return value;
  }
}
