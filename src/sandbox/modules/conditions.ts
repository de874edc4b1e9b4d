import type { AnyNode as Node } from "acorn";
import { KNOWN } from "../../protocol/insertions.ts";
import { EQUALITY, parseAnyScript } from "./parser.ts";
import { InvalidSource, passedTo, type Wrapping } from "./positions.ts";

/**
 * A value that is known only after the commit is a proxy (guest/kernel/later.ts), and no trap sees it tested or compared.
 * So `if (result.error)` would always hold. These calls show each tested value to the guest's kernel first.
 */

/** Code without any of these tests nothing, and needs no parser. */
export const MAY_HAVE_CONDITION = /[!?]|==|&&|\|\||\.is|\b(?:if|while|for|switch|typeof|instanceof|Boolean)\b/;
/** The built-in functions that test a value without meeting a trap. */
const PREDICATE = /^(?:Boolean|Array\.isArray|Object\.is|Number\.is(?:Finite|Integer|NaN|SafeInteger))$/;
/** The expressions whose value may be any object. */
const MAY_BE_PROXY =
  /^(?:Identifier|(?:Assignment|Await|Call|Chain|Conditional|Logical|Member|Sequence|TaggedTemplate)Expression)$/;

export function conditionChecks(code: string): Wrapping[] {
  if (!MAY_HAVE_CONDITION.test(code)) return [];
  const checks: Wrapping[] = [];
  try {
    parseAnyScript(code, (node) => checks.push(...checksOf(node)));
  } catch (error) {
    // V8 reads the code next, and says better what is wrong with it.
    if (!(error instanceof InvalidSource)) throw error;
  }
  return checks;
}

function checksOf(node: Node): Wrapping[] {
  if (node.type === "UnaryExpression" && node.operator === "typeof" && node.argument.type === "Identifier") {
    // The variable may not exist. A closure that read it would move it to the heap, which slows a loop several times.
    const { name } = node.argument;
    const after = `,typeof ${name}=="function"&&${name})`;
    return [{ start: node.start, end: node.end, before: `${KNOWN}.type(`, after }];
  }
  return testedBy(node)
    .filter((tested): tested is Node => MAY_BE_PROXY.test(tested?.type ?? ""))
    .map((tested) => passedTo(KNOWN, tested));
}

function testedBy(node: Node): (Node | null | undefined)[] {
  if ("test" in node) return [node.test];
  switch (node.type) {
    case "SwitchStatement":
      return [node.discriminant];
    case "LogicalExpression":
      return [node.left];
    case "UnaryExpression":
      return node.operator === "!" || node.operator === "typeof" ? [node.argument] : [];
    case "BinaryExpression":
      if (EQUALITY.test(node.operator)) return [node.left, node.right];
      return node.operator === "instanceof" ? [node.left] : [];
    case "CallExpression":
      return PREDICATE.test(spelling(node.callee)) ? node.arguments : [];
    default:
      return [];
  }
}

function spelling(callee: Node): string {
  if (callee.type === "Identifier") return callee.name;
  const isDotted = callee.type === "MemberExpression" && !callee.computed && callee.object.type === "Identifier";
  return isDotted ? `${spelling(callee.object)}.${spelling(callee.property)}` : "";
}
