import {
  type Bytes,
  characters,
  compareBytes,
  Failure,
  fromText,
  localeOf,
  type Process,
  quoteValue,
} from "../system.ts";
import { compile } from "./regex.ts";
import { expectOperands } from "./shared/operands.ts";

const INVALID = 2;
/** From the loosest to the tightest. */
const LEVELS = [["|"], ["&"], ["<", "<=", "=", "==", "!=", ">=", ">"], ["+", "-"], ["*", "/", "%"], [":"]];

/** Waits to be asked, because `|` and `&` may never look at their right side. */
type Value = () => Bytes;

const isInteger = (value: Bytes): boolean => /^-?\d+$/.test(value);
const isNull = (value: Bytes): boolean => /^(-?0+)?$/.test(value);

function calculate(left: Bytes, operator: string, right: Bytes): bigint {
  if (!isInteger(left) || !isInteger(right)) throw new Failure("non-integer argument", INVALID);
  const [a, b] = [BigInt(left), BigInt(right)];
  if (operator === "+" || operator === "-") return operator === "+" ? a + b : a - b;
  if (operator === "*") return a * b;
  if (b === 0n) throw new Failure("division by zero", INVALID);
  return operator === "/" ? a / b : a % b;
}

function compare(a: Bytes, operator: string, b: Bytes): boolean {
  const order = isInteger(a) && isInteger(b) ? Number(calculate(a, "-", b)) : compareBytes(a, b);
  return operator === "!=" ? order !== 0 : operator.includes(order < 0 ? "<" : order > 0 ? ">" : "=");
}

export async function expr(process: Process): Promise<number> {
  const words = process.args.slice(Number(process.args[0] === "--"));
  expectOperands(process, words, 1, Infinity, INVALID);
  const { bytes, decode } = localeOf(process.env);
  const lettersOf = (text: Bytes): Bytes[] => (bytes ? [...text] : characters(text));
  const syntaxError = (problem: Bytes): Failure => new Failure(`syntax error: ${problem}`, INVALID);
  let at = 0;

  function match(text: Bytes, pattern: Bytes): Bytes {
    const regex = compile(decode(pattern), { syntax: "basic", bytes });
    const found = regex.exec(decode(text), 0);
    const [whole = "", group = ""] = found?.index === 0 ? found : [];
    return regex.groups > 0 ? fromText(group) : `${[...whole].length}`;
  }

  const functions: Record<string, (...args: Bytes[]) => Bytes> = {
    match,
    length: (text: Bytes) => `${lettersOf(text).length}`,
    index: (text: Bytes, set: Bytes) => `${lettersOf(text).findIndex((letter) => set.includes(letter)) + 1}`,
    substr: (text: Bytes, start: Bytes, count: Bytes) =>
      isInteger(start) && isInteger(count) && +start > 0 && +count > 0
        ? lettersOf(text)
            .slice(+start - 1, +start - 1 + +count)
            .join("")
        : "",
  };

  function take(): Bytes {
    if (at === words.length) throw syntaxError(`missing argument after ${quoteValue(words[at - 1] ?? "")}`);
    return words[at++] as Bytes;
  }

  function operand(): Value {
    const word = take();
    if (word === ")") throw syntaxError("unexpected ')'");
    if (word === "(") {
      const inner = expression(0);
      if (words[at++] === ")") return inner;
      throw syntaxError(
        `expecting ')' ${at > words.length ? "after" : "instead of"} ${quoteValue(words[at - 1] ?? words[at - 2] ?? "")}`,
      );
    }
    const call = Object.hasOwn(functions, word) && functions[word];
    const args = Array.from({ length: call ? call.length : 0 }, operand);
    const literal = word === "+" ? take() : word;
    return () => (call ? call(...args.map((arg) => arg())) : literal);
  }

  function apply(a: Bytes, operator: string, right: Value): Bytes {
    if (operator === "|" && !isNull(a)) return a;
    if (operator === "&" && isNull(a)) return "0";
    const b = right();
    if (operator === "|" || operator === "&") return isNull(b) ? "0" : operator === "|" ? b : a;
    if (operator === ":") return match(a, b);
    return `${/[<=>]/.test(operator) ? Number(compare(a, operator, b)) : calculate(a, operator, b)}`;
  }

  function expression(level: number): Value {
    const operators = LEVELS[level];
    if (!operators) return operand();
    let value = expression(level + 1);
    while (operators.includes(words[at] ?? "")) {
      const [left, operator, right] = [value, take(), expression(level + 1)];
      value = () => apply(left(), operator, right);
    }
    return value;
  }

  const value = expression(0);
  if (at < words.length) throw syntaxError(`unexpected argument ${quoteValue(take())}`);
  const result = value();
  await process.stdout.write(`${result}\n`);
  return Number(isNull(result));
}
