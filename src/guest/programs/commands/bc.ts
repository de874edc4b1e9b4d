import { type Bytes, type Process, parseOptions, refuse } from "../system.ts";
import { add, type Decimal, digitsAt, divide, multiply, power, remainder, spell, squareRoot } from "./bc/decimal.ts";

/** bc as a calculator: expressions and variables, on standard input. */

const TOKEN = /[\dA-F]*\.[\dA-F]+|[\dA-F]+\.?|[a-z][a-z\d_]*|[-+*/%^<>=!]=|&&|\|\||\+\+|--|[^ \t]/g;
/** From the loosest to the tightest. */
const LEVELS = [["||"], ["&&"], ["<", "<=", "==", "!=", ">=", ">"], ["+", "-"], ["*", "/", "%"], ["^"]];
const [COMPARISON, SUM] = [2, 3];
const KEYWORD = /^(auto|break|continue|define|else|for|halt|if|length|limits|print|read|return|while)$/;
const SETTING_RANGES = new Map(Object.entries({ scale: [0, Infinity], ibase: [2, 36], obase: [2, Infinity] }));
const LINE = /.{68}(?=.)/g;

const isAssignment = (token: string | undefined): boolean => /^[-+*/%^]?=$/.test(token ?? "");
const truth = (value: boolean): Decimal => [BigInt(value), 0];
const lacks = (what: Bytes): never => refuse(`bc: ${what}`, "It has only expressions, variables and sqrt. Use awk.");

function calculate(a: Decimal, operator: string, b: Decimal, scale: number): Decimal {
  if (operator === "+" || operator === "-") return add(a, b, operator === "+" ? 1n : -1n);
  if (operator === "*") return multiply(a, b, scale);
  if (operator === "/" || operator === "%") {
    if (b[0] === 0n) refuse("bc: a division by zero");
    return (operator === "/" ? divide : remainder)(a, b, scale);
  }
  if (operator === "^") return b[1] > 0 || (a[0] === 0n && b[0] < 0n) ? lacks("this power") : power(a, b[0], scale);
  if (operator === "&&" || operator === "||")
    return truth(operator === "&&" ? a[0] * b[0] !== 0n : a[0] !== 0n || b[0] !== 0n);
  const [order] = add(a, b, -1n);
  return truth(operator === "!=" ? order !== 0n : operator.includes(order < 0n ? "<" : order > 0n ? ">" : "="));
}

export async function bc(process: Process): Promise<void> {
  const { options, operands } = parseOptions(process, { precise: "-l --mathlib", ignored: "-q --quiet" });
  if (operands.length > 0) lacks("a program in a file");
  const variables = new Map<string, Decimal>(
    Object.entries({ scale: [options.precise ? 20n : 0n, 0], ibase: [10n, 0], obase: [10n, 0] }),
  );
  const read = (name: string): Decimal => variables.get(name) ?? [0n, 0];
  const setting = (name: string): number => Number(digitsAt(read(name), 0));
  let tokens: string[] = [];

  function assign(name: string, value: Decimal): Decimal {
    const [least, most] = SETTING_RANGES.get(name) ?? [];
    const whole = digitsAt(value, 0);
    if (least !== undefined && (whole < least || whole > Number(most))) lacks(`${name}=${spell(value)}`);
    variables.set(name, least === undefined ? value : [whole, 0]);
    return read(name);
  }

  function literal(token: string): Decimal {
    const [whole = "", fraction = ""] = token.split(".");
    const base = setting("ibase");
    if (base === 10 && !/[A-F]/.test(token)) return [BigInt(whole + fraction), fraction.length];
    const digits = [...whole].map((digit) => Number.parseInt(digit, token.length > 1 ? base : 16));
    if (fraction || digits.some(Number.isNaN)) lacks(`the number ${token} in base ${base}`);
    return [digits.reduce((sum, digit) => sum * BigInt(base) + BigInt(digit), 0n), 0];
  }

  function operand(): Decimal {
    const token = tokens.shift() ?? "the end of the line";
    if (token === "-") return add([0n, 0], operand(), -1n);
    if (/^\.?[\dA-F]/.test(token)) return literal(token);
    if (token === "(") {
      const inner = expression(0);
      return tokens.shift() === ")" ? inner : lacks("a ( with no )");
    }
    if (token === "sqrt") {
      const square = operand();
      return square[0] < 0n ? lacks("the root of a negative number") : squareRoot(square, setting("scale"));
    }
    if (!/^[a-z]\w*$/.test(token) || KEYWORD.test(token) || tokens[0] === "(") lacks(`${token} at this place`);
    if (!isAssignment(tokens[0])) return read(token);
    const operator = `${tokens.shift()}`.slice(0, -1);
    const [old, value] = [read(token), expression(SUM)];
    return assign(token, operator ? calculate(old, operator, value, setting("scale")) : value);
  }

  function expression(level: number): Decimal {
    const operators = LEVELS[level];
    if (!operators) return operand();
    let value = expression(level + 1);
    while (operators.includes(tokens[0] ?? "")) {
      const operator = `${tokens.shift()}`;
      // The real one may skip the right side, which this always evaluates.
      if (level < COMPARISON && tokens.some(isAssignment)) lacks(`an assignment after ${operator}`);
      value = calculate(value, operator, expression(operator === "^" ? level : level + 1), setting("scale"));
    }
    return value;
  }

  function show(value: Decimal): string {
    const base = setting("obase");
    if (base !== 10 && (value[1] > 0 || base < 2 || base > 16)) lacks(`printing ${spell(value)} in base ${base}`);
    const text = base === 10 ? spell(value) : value[0].toString(base).toUpperCase();
    return process.env.get("BC_LINE_LENGTH") === "0" ? text : text.replace(LINE, "$&\\\n");
  }

  for (const statement of (await process.stdin.readAll()).replace(/\\\n|#.*/g, "").split(/[;\n]/)) {
    tokens = statement.match(TOKEN) ?? [];
    if (tokens[0] === "quit") break;
    if (tokens.length === 0) continue;
    const isSilent = isAssignment(tokens[1]) && !/[<>]|[=!]=|&&|\|\|/.test(statement);
    const value = expression(0);
    if (tokens.length > 0) lacks(`${tokens[0]} at this place`);
    if (isSilent) continue;
    variables.set("last", value);
    await process.stdout.write(`${show(value)}\n`);
  }
}
