import type {
  AssignmentExpression,
  BinaryExpression,
  CallExpression,
  MemberExpression,
  AnyNode as Node,
  UnaryExpression,
} from "acorn";
import { KNOWN } from "../../protocol/insertions.ts";
import { ENDS_IN_SEMICOLON } from "./instrument.ts";
import { EQUALITY, parseAnyScript } from "./parser.ts";
import { InvalidSource, passedTo, type Wrapping } from "./positions.ts";

/**
 * A value that is known only after the commit is a proxy (guest/kernel/later.ts), and no trap sees it tested or compared.
 * So `if (result.error)` would always hold. These calls show each tested value to the guest's kernel first.
 */

/** Code without any of these tests nothing, and needs no parser. */
export const MAY_HAVE_CONDITION = /[!?]|==|&&|\|\||\.is|\b(?:await|if|while|for|switch|typeof|instanceof|Boolean)\b/;
/** The built-in functions that test a value without meeting a trap. */
const PREDICATE = /^(?:Boolean|Array\.isArray|Object\.is|Number\.is(?:Finite|Integer|NaN|SafeInteger))$/;
/** The built-in methods that the guest replaces once an effect can be planned, and that take a result as an argument. */
const REPLACED = /^(?:fromEntries|get|has|includes|indexOf|lastIndexOf)$/;
/** The expressions whose value may be any object. */
const MAY_BE_PROXY =
  /^(?:Identifier|(?:Assignment|Await|Call|Chain|Conditional|Logical|Member|Sequence|TaggedTemplate)Expression)$/;
/** Spaces and comments. */
const GAP = /(?:\s+|\/\/.*|\/\*[\s\S]*?\*\/)*/y;
/** What lies between an operand and its operator. A script may also have HTML's comments. */
const AFTER_OPERAND = /(?:[\s)]+|(?:\/\/|<!--|-->).*|\/\*[\s\S]*?\*\/)*/y;
/** Put before the body of a `with`, whose object could shadow our check. Such code is sloppy, so `this` is the global. */
const WITH_KNOWN = `with({__proto__:null,${KNOWN}:function(){return this}().${KNOWN}})`;

export function conditionChecks(code: string): Wrapping[] {
  if (!MAY_HAVE_CONDITION.test(code)) return [];
  const checks: Wrapping[] = [];
  const mayHaveAsm = code.includes("use asm");
  try {
    const visit = (node: Node): void => {
      for (const check of checksOf(node, code)) checks.push(check);
      // With a call of ours in it, V8 would run asm.js as plain code, many times slower. It tests only numbers.
      if (mayHaveAsm && isAsm(node)) while ((checks.at(-1)?.start ?? -1) >= node.start) checks.pop();
    };
    parseAnyScript(code, visit, { ranges: false });
  } catch (error) {
    // V8 reads the code next, and says better what is wrong with it.
    if (!(error instanceof InvalidSource)) throw error;
  }
  // The parser visits children first. Where two ranges are equal, the parent's wrapping must be the outer one.
  return checks.reverse();
}

function isAsm(node: Node): boolean {
  const first = "params" in node && node.body.type === "BlockStatement" ? node.body.body[0] : undefined;
  return first?.type === "ExpressionStatement" && first.directive === "use asm";
}

/** This runs for every node of every package, so it branches on the type only once. */
function checksOf(node: Node, code: string): Wrapping[] {
  switch (node.type) {
    case "ConditionalExpression":
    case "DoWhileStatement":
    case "ForStatement":
    case "IfStatement":
    case "SwitchCase":
    case "WhileStatement":
      return node.test ? checked(node.test) : [];
    case "SwitchStatement":
      return checked(node.discriminant);
    case "LogicalExpression":
      return checked(node.left);
    case "UnaryExpression":
      return unaryChecks(node);
    case "BinaryExpression":
      return comparisonChecks(node, code);
    case "AssignmentExpression":
      return assignmentChecks(node, code);
    case "CallExpression":
      return PREDICATE.test(spelling(node.callee)) ? node.arguments.flatMap(checked) : earlyRead(node, code);
    case "WithStatement":
      return [{ start: node.body.start, end: node.end, before: WITH_KNOWN, after: "" }];
    default:
      return ENDS_IN_SEMICOLON.test(node.type) ? semicolonFor(node, code) : [];
  }
}

function checked(tested: Node): Wrapping[] {
  // Its left side has a check already. Calls around the whole would nest too deeply for V8 in a long `a || b || …`.
  if (tested.type === "LogicalExpression") return checked(tested.right);
  return MAY_BE_PROXY.test(tested.type) ? [passedTo(KNOWN, tested)] : [];
}

/** A statement such as `a ??= () => {}` ends with its line, but the next line could continue our call. */
function semicolonFor({ start, end }: Node, code: string): Wrapping[] {
  if (code[end - 1] === ";") return [];
  GAP.lastIndex = end;
  GAP.test(code);
  return /[[(`+*/-]/.test(code.charAt(GAP.lastIndex)) ? [{ start, end, before: "", after: ";" }] : [];
}

/** In `ids.has(await post())`, the method must be replaced before it is read. */
function earlyRead(node: CallExpression, code: string): Wrapping[] {
  if (node.callee.type !== "MemberExpression") return [];
  const { object, property, end } = node.callee;
  if (property.type !== "Identifier" || !REPLACED.test(property.name) || object.type === "Super") return [];
  // A call around a part of an optional chain would end the chain there.
  const isChained = code.slice(object.start, object.end).includes("?.");
  return !isChained && /\bawait\b/.test(code.slice(end, node.end)) ? [passedTo(`${KNOWN}.early`, object)] : [];
}

function unaryChecks({ start, end, operator, argument }: UnaryExpression): Wrapping[] {
  if (operator === "typeof" && argument.type === "Identifier") {
    // The variable may not exist. A closure that read it would move it to the heap, which slows a loop several times.
    return [{ start, end, before: `${KNOWN}.type(${KNOWN}.mayBePart(`, after: `)&&${argument.name})` }];
  }
  return operator === "!" || operator === "typeof" ? checked(argument) : [];
}

function comparisonChecks(node: BinaryExpression, code: string): Wrapping[] {
  const { operator, left, right } = node;
  if (operator === "instanceof") return checked(left);
  if (!EQUALITY.test(operator)) return [];
  const isStrict = operator === "===" || operator === "!==";
  if (isStrict && mayBeObject(left) && mayBeObject(right)) return identityCheck(node, code);
  return [...checked(left), ...checked(right)];
}

/** A logical assignment tests its target, which cannot be wrapped in a call. */
function assignmentChecks(node: AssignmentExpression, code: string): Wrapping[] {
  const { end, operator, left, right } = node;
  if (operator === "??=" || operator === "||=") {
    // A target that holds a placeholder stays as it is, and is the expression's value.
    const assigned = MAY_BE_PROXY.test(right.type) ? [passedTo(`${KNOWN}.assigned`, right)] : [];
    return [...assigned, { start: node.start, end, before: `${KNOWN}.unlessAssigned(`, after: ")" }];
  }
  if (operator !== "&&=") return [];
  if (left.type === "MemberExpression") return throughOwner(left);
  if (left.type !== "Identifier") return [];
  // `a &&= b` becomes `known(a) &&(a = b)`.
  const start = operatorAfter(left, code) + operator.length - "=".length;
  // A target in parentheses gives no name to a function.
  const target = left.start > node.start ? `(${left.name})` : left.name;
  return [passedTo(KNOWN, left), { start, end, before: `(${target}`, after: ")" }];
}

function operatorAfter({ end }: Node, code: string): number {
  AFTER_OPERAND.lastIndex = end;
  AFTER_OPERAND.test(code);
  return AFTER_OPERAND.lastIndex;
}

/** We can only insert, so the old text goes into a comment, which the mark of the next insertion ends. */
function replaced({ start, end }: Wrapping, text: string): Wrapping {
  return { start, end, before: `${text}/*`, after: " " };
}

/** Whether `a === b` can be answered depends on both values: `value === SKIP` is false of any result. */
function identityCheck({ start, end, operator, left }: BinaryExpression, code: string): Wrapping[] {
  const at = operatorAfter(left, code);
  const before = `${operator === "!==" ? "!" : ""}${KNOWN}.same(`;
  return [{ start, end, before, after: ")" }, replaced({ start: at, end: at + operator.length }, ",")];
}

/**
 * Gives `&&=` a stand-in for its target's owner. The functions that reach the real target are written in place, where
 * they have the code's strictness, `super` and private names, and so throw what the operator would.
 */
function throughOwner({ object, property }: MemberExpression): Wrapping[] {
  const accessors = (target: string): string => `,(o,k,v)=>{${target}=v},(o,k)=>${target})`;
  if (object.type === "Super") return [replaced(object, `${KNOWN}.owner(this${accessors("super[k]")}`)];
  const owner = passedTo(`${KNOWN}.owner`, object);
  const closed = (rest: string): Wrapping => ({ ...owner, after: `${owner.after?.slice(1)}${rest}` });
  if (property.type !== "PrivateIdentifier") return [closed(",(o,k,v)=>{o[k]=v})")];
  return [closed(accessors(`o.#${property.name}`)), replaced(property, "_")];
}

function mayBeObject(node: Node): boolean {
  return MAY_BE_PROXY.test(node.type) && spelling(node) !== "undefined";
}

/** Such as `Array.isArray`. Empty for anything but names and dots. */
function spelling(node: Node): string {
  if (node.type === "Identifier") return node.name;
  if (node.type !== "MemberExpression" || node.computed) return "";
  const owner = spelling(node.object);
  return owner && `${owner}.${spelling(node.property)}`;
}
