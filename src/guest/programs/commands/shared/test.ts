import { SYMLINK } from "../../../../protocol/file-calls.ts";
import { type Bytes, Failure, type Files, isSameFile, type Stat } from "../../system.ts";
import { FILE_TYPES } from "./file-types.ts";

/** `test` and `[`, and the operators that `[[` shares with them. */

const BITS: Record<string, number> = { g: 0o2000, k: 0o1000, u: 0o4000 };
const ACCESS: Record<string, number> = { r: 4, w: 2, x: 1 };
const UNARY = /^-[a-hknoprstuvwxzGLNORS]$/;
const BINARY = /^(?:[=!]?=|[<>]|-(?:eq|ne|[lg][te]|[no]t|ef))$/;

export function testUnary(files: Files, operator: string, operand: Bytes): boolean {
  const letter = operator.charAt(1);
  if (letter === "n" || letter === "z") return (operand === "") === (letter === "z");
  if (letter === "t") return false;
  if (letter === "h" || letter === "L") return files.find(operand, false)?.type === SYMLINK;
  const stat = files.find(operand);
  if (!stat) return false;
  if ("bcdfpS".includes(letter)) return stat.type === FILE_TYPES[letter.toLowerCase()];
  if (letter in BITS) return (stat.mode & Number(BITS[letter])) !== 0;
  if (letter in ACCESS) return files.canAccess(operand, Number(ACCESS[letter]));
  return letter === "s" ? stat.size > 0 : letter !== "N" || stat.mtimeMs > stat.atimeMs;
}

/** Gives `undefined` if the operator is not one for files. */
export function compareFiles(files: Files, operator: string, left: Bytes, right: Bytes): boolean | undefined {
  if (!["-nt", "-ot", "-ef"].includes(operator)) return undefined;
  const [a, b] = [files.find(left), files.find(right)];
  const timeOf = (stat: Stat | undefined): number => stat?.mtimeMs ?? -Infinity;
  if (operator === "-ef") return a !== undefined && b !== undefined && isSameFile(a, b);
  return operator === "-nt" ? timeOf(a) > timeOf(b) : timeOf(a) < timeOf(b);
}

export function compareNumbers(operator: string, a: bigint, b: bigint): boolean {
  return (
    { "-eq": a === b, "-ne": a !== b, "-lt": a < b, "-le": a <= b, "-gt": a > b, "-ge": a >= b }[operator] === true
  );
}

function integerOf(text: Bytes): bigint {
  const value = /^[ \t\n]*[-+]?\d+[ \t]*$/.test(text) ? BigInt(text) : undefined;
  if (value === undefined || value !== BigInt.asIntN(64, value))
    throw new Failure(`${text}: integer expression expected`, 2);
  return value;
}

function testBinary(files: Files, left: Bytes, operator: string, right: Bytes): boolean {
  if (operator[0] === "-")
    return compareFiles(files, operator, left, right) ?? compareNumbers(operator, integerOf(left), integerOf(right));
  return operator === "<" ? left < right : operator === ">" ? left > right : (left === right) !== (operator === "!=");
}

type Unary = (operator: string, operand: Bytes) => boolean | Promise<boolean>;

export async function runTest(
  files: Files,
  { name, args }: { name: Bytes; args: readonly Bytes[] },
  unary: Unary,
): Promise<number> {
  if (name === "[" && args.at(-1) !== "]") throw new Failure("missing `]'", 2);
  const words = name === "[" ? args.slice(0, -1) : [...args];

  /** POSIX decides up to four arguments by their number. */
  async function byCount(given: Bytes[]): Promise<boolean> {
    const [a = "", b = "", c = ""] = given;
    const { length } = given;
    if (length <= 1) return a !== "";
    if (length === 3 && BINARY.test(b)) return testBinary(files, a, b, c);
    if (length === 3 && (b === "-a" || b === "-o")) return b === "-a" ? a !== "" && c !== "" : a !== "" || c !== "";
    if (length <= 4 && a === "!") return !(await byCount(given.slice(1)));
    if (length === 2 && UNARY.test(a)) return unary(a, b);
    if (length === 2) throw new Failure(`${a}: unary operator expected`, 2);
    if (length <= 4 && a === "(" && given.at(-1) === ")") return byCount(given.slice(1, -1));
    if (length === 3) throw new Failure(`${b}: binary operator expected`, 2);
    const result = await either();
    if (words.length > 0)
      throw new Failure(
        words[0]?.startsWith("-") ? `syntax error: \`${words[0]}' unexpected` : "too many arguments",
        2,
      );
    return result;
  }

  const takes = (word: Bytes): boolean => words[0] === word && words.shift() !== undefined;

  async function either(): Promise<boolean> {
    let result = await term();
    while (takes("-a")) result = (await term()) && result;
    return takes("-o") ? (await either()) || result : result;
  }

  async function term(): Promise<boolean> {
    if (takes("!")) return !(await term());
    if (takes("(")) {
      const result = await either();
      if (!takes(")")) throw new Failure("`)' expected", 2);
      return result;
    }
    const first = words.shift();
    if (first === undefined) throw new Failure("argument expected", 2);
    if (words.length >= 2 && BINARY.test(words[0] as Bytes))
      return testBinary(files, first, words.shift() as Bytes, words.shift() as Bytes);
    return words.length > 0 && UNARY.test(first) ? unary(first, words.shift() as Bytes) : first !== "";
  }

  return (await byCount(words)) ? 0 : 1;
}
