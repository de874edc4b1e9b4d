import type { TestBinaryExpression, TestExpression } from "unbash";
import { load } from "../../kernel.ts";
import { compareFiles, compareNumbers, testUnary } from "../commands/shared/test.ts";
import { type Bytes, fromText } from "../system.ts";
import { evaluate } from "./arithmetic.ts";
import { assignList, isSet } from "./assign.ts";
import { joined, patternOf } from "./expand/segments.ts";
import { expandString, expandWord } from "./expand/words.ts";
import type { Shell } from "./shell.ts";
import { isTracing, trace } from "./trace.ts";

/** The tests that ask about the shell itself. */
export async function testShell(shell: Shell, operator: string, operand: Bytes): Promise<boolean> {
  if (operator === "-v") return isSet(shell, operand);
  if (operator === "-o") return shell.options.has(operand);
  if (operator === "-R") return shell.variables.find(operand)?.flags.includes("n") ?? false;
  return testUnary(shell.files, operator, operand);
}

/** The status of `[[ … ]]`. */
export async function runCondition(shell: Shell, node: TestExpression, negation = ""): Promise<number> {
  switch (node.type) {
    case "TestGroup":
      return runCondition(shell, node.expression);
    case "TestNot": {
      const negates = node.negations.length % 2 === 1;
      const status = await runCondition(shell, node.operand, negates ? "! " : "");
      return negates ? Number(status === 0) : status;
    }
    case "TestLogical": {
      let status = 0;
      for (const operand of node.operands) {
        status = await runCondition(shell, operand);
        if ((status === 0) === (node.operator === "||")) break;
      }
      return status;
    }
    case "TestUnary": {
      const operand = await expandString(shell, node.operand);
      if (isTracing(shell)) await trace(shell, `[[ ${negation}${node.operator} ${operand || "''"} ]]`);
      return Number(!(await testShell(shell, node.operator, operand)));
    }
    default:
      return compare(shell, node, negation);
  }
}

async function compare(shell: Shell, node: TestBinaryExpression, negation: string): Promise<number> {
  const { operator } = node;
  const left = await expandString(shell, node.left);
  const segments = await expandWord(shell, node.right);
  const isPattern = operator === "=" || operator === "==" || operator === "!=";
  const quote = operator === "=~" ? (text: Bytes) => text.replace(/[$()*+.?[\\^{|]/g, "\\$&") : undefined;
  const right = joined(segments, quote);
  if (isTracing(shell)) {
    const shown = isPattern ? joined(segments, (text) => text.replace(/./gs, "\\$&")) : right;
    await trace(shell, `[[ ${negation}${left || "''"} ${operator} ${shown || "''"} ]]`);
  }
  if (isPattern)
    return Number(
      patternOf(shell, segments, { extended: true }).matches(shell.locale.decode(left)) === (operator === "!="),
    );
  if (operator === "=~") return matchRegex(shell, left, right);
  if (operator === "<" || operator === ">") return Number(!(operator === "<" ? left < right : left > right));
  return Number(
    !(
      compareFiles(shell.files, operator, left, right) ??
      compareNumbers(operator, evaluate(shell, left), evaluate(shell, right))
    ),
  );
}

function matchRegex(shell: Shell, subject: Bytes, pattern: Bytes): number {
  const { compile, RegexError } = load("programs/commands/regex");
  const text = shell.locale.decode(subject);
  try {
    const match = compile(shell.locale.decode(pattern), {
      syntax: "extended",
      bytes: shell.locale.bytes,
      ignoreCase: shell.options.has("nocasematch"),
    }).exec(text, 0);
    assignList(shell, "BASH_REMATCH", match?.map((group) => fromText(group ?? "")) ?? []);
    return match ? 0 : 1;
  } catch (thrown) {
    if (thrown instanceof RegexError) return 2;
    throw thrown;
  }
}
