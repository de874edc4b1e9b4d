import type { AnyNode as Node } from "acorn";
import { EQUALITY } from "../parser.ts";
import { keyOf, type Script } from "./script.ts";

const MAIN_PATHS = new Set(["require.main", "process.mainModule", "process.argv.1"]);
const TEXT_TESTS = new Set(["endsWith", "includes", "match", "test"]);

/** Whether a script tests if it is the main module. To print the script's path, or to find a file from it, is no test. */
export function testsIfMain(script: Script): boolean {
  const owners = new Set<unknown>(script.nodes.map((node) => node.type === "MemberExpression" && node.object));
  const derived = new Set<Node | undefined>();
  for (const node of script.nodes) {
    const path = script.pathOf(node);
    if (path === "import.meta.main" || (path === "module.parent" && !owners.has(node))) return true;
    const usesMain = MAIN_PATHS.has(path) || operandsOf(node).some((operand) => derived.has(operand));
    if (usesMain && isTest(node)) return true;
    if (usesMain || (node.type === "Identifier" && derived.has(script.declaredValueOf(node)))) derived.add(node);
  }
  return false;
}

function isTest(node: Node): boolean {
  if (node.type === "BinaryExpression") return EQUALITY.test(node.operator);
  return node.type === "CallExpression" && TEXT_TESTS.has(keyOf(node.callee));
}

/** The expressions that an expression's value is computed from. */
function operandsOf(node: Node): Node[] {
  if (node.type === "BinaryExpression" || node.type === "LogicalExpression") return [node.left, node.right];
  if (node.type === "CallExpression" || node.type === "NewExpression") return [node.callee, ...node.arguments];
  if (node.type === "TemplateLiteral") return node.expressions;
  if (node.type === "ChainExpression") return [node.expression];
  return node.type === "MemberExpression" ? [node.object] : [];
}
