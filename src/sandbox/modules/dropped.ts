import type { CallExpression, AnyNode as Node } from "acorn";
import { parseAnyScript } from "./parser.ts";
import { applyEdits, type Edit, InvalidSource, type Rewritten, through } from "./positions.ts";

/**
 * isolated-vm holds a rejected promise only weakly until its task ends. If the script has dropped it, and the collector
 * runs first, the rejection is never reported and the run succeeds. So where a script plainly drops a promise, it is
 * passed through the guest's `$keep`.
 */

const MAY_DROP = /(?<!export default )\basync\b|\.then\(|\bPromise\.|\bnew Promise\b/;
const MAX_SOURCE_LENGTH = 500_000;
const PROMISE_METHODS = new Set(["then", "catch", "finally"]);

export function keepDropped(path: string, javascript: Rewritten): Rewritten {
  const { code } = javascript;
  if (code.length > MAX_SOURCE_LENGTH || path.includes("/node_modules/") || !MAY_DROP.test(code)) return javascript;
  const edits = droppedIn(code).flatMap(({ start, end }): Edit[] => [
    { start, end: start, text: " $keep(" },
    { start: end, end, text: ")" },
  ]);
  const kept = applyEdits(code, edits);
  return { code: kept.code, origin: through(kept.origin, javascript.origin) };
}

function droppedIn(code: string): Node[] {
  const asyncNames = new Set<string | undefined>();
  const statements: Node[] = [];
  const callbacks: Node[] = [];
  try {
    parseAnyScript(code, (node) => {
      if (node.type === "ExpressionStatement") statements.push(withoutVoid(node.expression));
      else if (node.type === "CallExpression" && nameOf(node.callee) === "forEach")
        callbacks.push(...firstArgument(node));
      else if (node.type === "FunctionDeclaration" && node.async) asyncNames.add(node.id?.name);
      else if (node.type === "VariableDeclarator" && isAsync(node.init)) asyncNames.add(nameOf(node.id));
      else if ("key" in node && isAsync(node.value)) asyncNames.add(nameOf(node.key));
    });
  } catch (error) {
    // V8 reads the code next, and says what is wrong with it.
    if (error instanceof InvalidSource) return [];
    throw error;
  }
  asyncNames.delete(undefined);
  const makesPromises = (node: Node): boolean => isAsync(node) || asyncNames.has(nameOf(node));
  const isPromise = (node: Node): boolean => {
    if (node.type === "NewExpression") return nameOf(node.callee) === "Promise";
    if (node.type !== "CallExpression") return false;
    const { callee } = node;
    const name = nameOf(callee) ?? "";
    if (name === "map") return firstArgument(node).some(makesPromises);
    const isStatic = callee.type === "MemberExpression" && nameOf(callee.object) === "Promise";
    return isStatic || PROMISE_METHODS.has(name) || makesPromises(callee);
  };
  return [...statements.filter(isPromise), ...callbacks.filter(makesPromises)];
}

function withoutVoid(node: Node): Node {
  return node.type === "UnaryExpression" && node.operator === "void" ? node.argument : node;
}

function firstArgument(call: CallExpression): Node[] {
  return call.arguments.slice(0, 1);
}

function isAsync(node: Node | null | undefined): boolean {
  return node !== null && node !== undefined && "async" in node && node.async;
}

/** The `b` of `b` or of `a.b`. */
function nameOf(node: Node): string | undefined {
  const named = node.type === "MemberExpression" ? node.property : node;
  return "name" in named && typeof named.name === "string" ? named.name : undefined;
}
