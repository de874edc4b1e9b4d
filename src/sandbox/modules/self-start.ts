import type { CallExpression, AnyNode as Node } from "acorn";
import { parseAnyScript } from "./parser.ts";
import { InvalidSource } from "./positions.ts";
import { type Variable, variablesOf } from "./variables.ts";

/** Code without these cannot start itself, and needs no parser. */
const MAY_TEST = /\b(?:main|mainModule|parent|argv)\b/;
const MAY_EXPORT = /\b(?:default|exports)\b/;
const MAY_EXPORT_A_VARIABLE = /\bexports\b|\bdefault\b(?!\s*(?:async\s*)?(?:\([^()]*\)\s*=>|function\s*\())/;

const MAIN_PATHS = new Set(["require.main", "process.mainModule", "process.argv.1"]);
/** Variables can be declared in a circle. */
const MAX_PATH_DEPTH = 8;
const EQUALITY = /^[=!]==?$/;
const TEXT_TESTS = new Set(["endsWith", "includes", "match", "test"]);
const PROCESS_MODULE = /^(?:node:)?process$/;

/** Whether a script starts its own work, as one written for Node does. To call its export would do that work twice. */
export function startsItself(code: string): boolean {
  if (!MAY_EXPORT.test(code) || !(MAY_TEST.test(code) || MAY_EXPORT_A_VARIABLE.test(code))) return false;
  try {
    const script = new Script(code);
    return script.testsIfMain() || script.callsItsExport();
  } catch (error) {
    // V8 reads the code next, and says better what is wrong with it.
    if (error instanceof InvalidSource) return false;
    throw error;
  }
}

class Script {
  /** Each comes after all that it holds. */
  readonly #nodes: Node[] = [];
  readonly #topLevelCalls: CallExpression[] = [];
  readonly #variableOf: (node: Node) => Variable | undefined;

  constructor(code: string) {
    const program = parseAnyScript(code, (node, inFunction) => {
      this.#nodes.push(node);
      if (node.type === "CallExpression" && !inFunction) this.#topLevelCalls.push(node);
    });
    this.#variableOf = variablesOf(program);
  }

  /** To print the script's path, or to find a file from it, is no test. */
  testsIfMain(): boolean {
    const owners = new Set<unknown>(this.#nodes.map((node) => node.type === "MemberExpression" && node.object));
    const derived = new Set<Node | undefined>();
    for (const node of this.#nodes) {
      const path = this.#pathOf(node);
      if (path === "import.meta.main" || (path === "module.parent" && !owners.has(node))) return true;
      const usesMain = MAIN_PATHS.has(path) || operandsOf(node).some((operand) => derived.has(operand));
      if (usesMain && isTest(node)) return true;
      if (usesMain || (node.type === "Identifier" && derived.has(this.#valueOf(node)))) derived.add(node);
    }
    return false;
  }

  /** The top level counts, and so does each function that it calls. */
  callsItsExport(): boolean {
    const exported = new Set(this.#nodes.flatMap(exportedBy).flatMap((name) => this.#variableOf(name) ?? []));
    if (exported.size === 0) return false;
    const all = this.#nodes.filter((node) => node.type === "CallExpression");
    const calls = new Set(this.#topLevelCalls);
    const entered = new Set<Node>();
    for (const { callee } of calls) {
      if (exported.has(this.#variableOf(callee) as Variable)) return true;
      const called = this.#valueOf(callee) ?? callee;
      if (!("params" in called) || entered.has(called)) continue;
      entered.add(called);
      for (const call of all) if (call.start > called.start && call.end <= called.end) calls.add(call);
    }
    return false;
  }

  /** The function or expression that a variable was declared with. */
  #valueOf(node: Node): Node | undefined {
    const { type, node: declaration } = this.#variableOf(node)?.defs[0] ?? {};
    if (type === "FunctionName") return declaration;
    const isPlain = declaration?.type === "VariableDeclarator" && declaration.id.type === "Identifier";
    return isPlain ? (declaration.init ?? undefined) : undefined;
  }

  /** Such as `process.argv.1`, through any variables that stand for a part of it. Empty if it starts at no global. */
  #pathOf(node: Node, depth = 0): string {
    const member = (owner: string, key: unknown): string => owner && `${owner}.${key}`;
    if (depth > MAX_PATH_DEPTH) return "";
    if (node.type === "MetaProperty") return `${node.meta.name}.meta`;
    if (node.type === "ChainExpression") return this.#pathOf(node.expression, depth + 1);
    if (node.type === "MemberExpression") return member(this.#pathOf(node.object, depth + 1), keyOf(node));
    if (node.type === "CallExpression") {
      const callee = this.#pathOf(node.callee, depth + 1);
      const [first] = node.arguments;
      if (first?.type !== "Literal") return "";
      if (callee === "require") return PROCESS_MODULE.test(`${first.value}`) ? "process" : "";
      return callee === "process.argv.at" ? member("process.argv", first.value) : "";
    }
    if (node.type !== "Identifier") return "";
    const [definition] = this.#variableOf(node)?.defs ?? [];
    if (!definition) return node.name;
    const { name, node: declaration, parent } = definition;
    if (parent?.type === "ImportDeclaration" && PROCESS_MODULE.test(`${parent.source.value}`)) {
      return declaration.type === "ImportSpecifier" ? member("process", keyOf(declaration)) : "process";
    }
    if (declaration.type !== "VariableDeclarator" || !declaration.init) return "";
    const { id, init } = declaration;
    const whole = this.#pathOf(init, depth + 1);
    if (id === name) return whole;
    if (id.type === "ArrayPattern") return member(whole, id.elements.indexOf(name));
    const property =
      id.type === "ObjectPattern" && id.properties.find((part) => "value" in part && part.value === name);
    return property ? member(whole, keyOf(property)) : "";
  }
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

/** The identifier, if any, that a node makes the default export. */
function exportedBy(node: Node): Node[] {
  if (node.type === "ExportSpecifier") return keyOf(node) === "default" ? [node.local] : [];
  if (node.type === "ExportDefaultDeclaration") {
    return [("id" in node.declaration && node.declaration.id) || (node.declaration as Node)];
  }
  const isExports = node.type === "AssignmentExpression" && ["exports", "default"].includes(keyOf(node.left));
  return isExports ? [node.right] : [];
}

/** The `b` of `a.b`, `a["b"]`, `{ b: a }`, `import { b as a }` and `export { a as b }`. */
function keyOf(node: Node): string {
  const { property, key, imported, exported, computed } = node as unknown as Record<string, Node | undefined>;
  const named = property ?? key ?? imported ?? exported;
  if (named?.type === "Literal") return `${named.value}`;
  return named?.type === "Identifier" && !computed ? named.name : "";
}
