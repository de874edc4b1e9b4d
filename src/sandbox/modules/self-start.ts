import type { CallExpression, NewExpression, AnyNode as Node } from "acorn";
import { Effort } from "./effort.ts";
import { Idleness } from "./idle.ts";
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
const MAX_MEANING_DEPTH = 200;
const EQUALITY = /^[=!]==?$/;
const TEXT_TESTS = new Set(["endsWith", "includes", "match", "test"]);
const KNOWN_MODULE = /^(?:node:)?(process|util)$/;
/** These take a function without calling it. */
const ONLY_TAKES = /^(?:Object\.(?!groupBy)|console\.)/;
const GIVES_ITS_ARGUMENT = /^Object\.(?:assign|freeze)$/;

type Call = CallExpression | NewExpression;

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
  readonly #topLevelCalls = new Set<Call>();
  readonly #meanings = new Map<Node, Node[]>();
  /** What each `for…of` goes through, by the declaration of its variable. */
  readonly #loops = new Map<Node | null | undefined, Node>();
  readonly #variableOf: (node: Node) => Variable | undefined;
  readonly #effort: Effort;
  #depth = 0;

  constructor(code: string) {
    const program = parseAnyScript(code, (node, inFunction) => {
      this.#nodes.push(node);
      if (isCall(node) && !inFunction) this.#topLevelCalls.add(node);
      if (node.type === "ForOfStatement") this.#loops.set(node.left, node.right);
    });
    this.#variableOf = variablesOf(program);
    this.#effort = new Effort(this.#nodes.length);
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

  /** Goes from the export to whatever calls it or passes it as a callback, and so on up to the top level. */
  callsItsExport(): boolean {
    // Beside an `export default`, any `module.exports` is that of a bundled package.
    const declared = this.#nodes.flatMap(exportedBy);
    const given = (declared.length > 0 ? declared : this.#nodes.flatMap(assignedToExports)).filter(
      ({ type }) => type !== "ObjectExpression",
    );
    const starters = new Set(given.flatMap((node) => this.#meaningsOf(node)));
    if (starters.size === 0) return false;
    const parents = parentsOf(this.#nodes);
    const names = { variableOf: this.#variableOf, pathOf: (node: Node) => this.#pathOf(node), keyOf };
    // What makes an export, such as `withRetry(main)`, only keeps the functions that it is given.
    const wrappers = this.#nodes
      .flatMap(namedExportsOf)
      .filter((node) => isCall(node) && this.#isImported(node.callee));
    const uses = this.#usesOfValues(new Set([...wrappers, ...given, ...starters]));
    let idleness: Idleness | undefined;
    const climbed = new Set<Node>();
    const isTopLevel = (call: Call): boolean => {
      for (let node: Node | undefined = call; node && !climbed.has(node); node = parents.get(node)) {
        climbed.add(node);
        if (hasBody(node)) starters.add(node);
      }
      return this.#topLevelCalls.has(call);
    };
    if (
      this.#nodes.some((node) => isCall(node) && this.#pathOf(node.callee) === "module.exports" && isTopLevel(node))
    ) {
      return true;
    }
    for (const starter of starters) {
      for (const use of uses.get(starter) ?? []) {
        const call = parents.get(use) as Call;
        if (use !== call.callee) {
          idleness ??= new Idleness(parents, names);
          if (idleness.isNeverCalled(use)) continue;
        }
        if (isTopLevel(call)) return true;
      }
    }
    return false;
  }

  /** The callees that may give each value, and the arguments that may give or hold each function. */
  #usesOfValues(wrappers: Set<Node>): Map<Node, Node[]> {
    const uses = new Map<Node, Node[]>();
    const add = (use: Node, values: Node[]): void => {
      for (const value of values) if (!uses.get(value)?.push(use)) uses.set(value, [use]);
    };
    for (const call of this.#nodes.filter(isCall)) {
      add(call.callee, this.#meaningsOf(call.callee));
      if (wrappers.has(call) || ONLY_TAKES.test(this.#pathOf(call.callee))) continue;
      for (const argument of call.arguments) {
        const passed = this.#meaningsOf(argument);
        add(argument, passed.concat(passed.flatMap((value) => this.#membersOf(value, ""))).filter(hasBody));
      }
    }
    return uses;
  }

  #isImported(node: Node): boolean {
    if (node.type === "MemberExpression") return this.#isImported(node.object);
    return this.#variableOf(node)?.defs[0]?.type === "ImportBinding";
  }

  /** The functions, classes and objects that an expression may give. A variable of unknown value stands for itself. */
  #meaningsOf(node: Node): Node[] {
    if (this.#depth > MAX_MEANING_DEPTH) return [];
    this.#depth++;
    // The empty list ends a circle of declarations.
    if (!this.#meanings.has(node)) this.#meanings.set(node, []).set(node, [...new Set(this.#evaluate(node))]);
    this.#depth--;
    const meanings = this.#meanings.get(node) as Node[];
    return this.#effort.spend(meanings.length) ? meanings : meanings.slice(0, 1);
  }

  #evaluate(node: Node): Node[] {
    const of = (inner: Node | undefined): Node[] => (inner ? this.#meaningsOf(inner) : []);
    switch (node.type) {
      case "Identifier": {
        const value = this.#valueOf(node);
        const looped = this.#loops.get(this.#variableOf(node)?.defs[0]?.parent);
        const known = looped ? of(looped).flatMap((list) => this.#membersOf(list, "")) : of(value);
        return known.length > 0 ? known : [value ?? this.#variableOf(node)?.defs[0]?.name ?? []].flat();
      }
      case "AssignmentExpression":
        return of(node.right);
      case "ChainExpression":
        return of(node.expression);
      case "ConditionalExpression":
        return of(node.consequent).concat(of(node.alternate));
      case "LogicalExpression":
        // TypeScript opens a namespace with `a || (a = {})`, and calls nothing.
        return node.right.type === "AssignmentExpression" ? [] : of(node.left).concat(of(node.right));
      case "SequenceExpression":
        return of(node.expressions.at(-1));
      case "MemberExpression":
        if (["call", "apply"].includes(keyOf(node))) return of(node.object);
        return of(node.object).flatMap((owner) => this.#membersOf(owner, keyOf(node)));
      case "CallExpression":
        if (node.callee.type !== "MemberExpression") return [];
        if (keyOf(node.callee) === "bind") return of(node.callee.object);
        return GIVES_ITS_ARGUMENT.test(this.#pathOf(node.callee)) ? of(node.arguments[0]) : [];
      default:
        return hasBody(node) || node.type === "ObjectExpression" || node.type === "ArrayExpression" ? [node] : [];
    }
  }

  /** An empty key may be any. A class stands for each of its methods. */
  #membersOf(owner: Node, key: string): Node[] {
    if (owner.type.startsWith("Class")) return [owner];
    if (owner.type === "ArrayExpression") {
      const elements = key === "" ? owner.elements : [owner.elements[Number(key)]];
      if (!this.#effort.spend(elements.length)) return [];
      return elements.flatMap((element) => (element ? this.#meaningsOf(element) : []));
    }
    if (owner.type !== "ObjectExpression" || !this.#effort.spend(owner.properties.length)) return [];
    return owner.properties.flatMap((part) =>
      "value" in part && (key === "" || key === keyOf(part)) ? this.#meaningsOf(part.value) : [],
    );
  }

  /** The function or expression that a variable was declared with. */
  #valueOf(node: Node): Node | undefined {
    const { type, node: declaration } = this.#variableOf(node)?.defs[0] ?? {};
    if (type === "FunctionName" || type === "ClassName") return declaration;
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
      if (callee === "require") return moduleOf(first.value);
      return callee === "process.argv.at" ? member("process.argv", first.value) : "";
    }
    if (node.type !== "Identifier") return "";
    const [definition] = this.#variableOf(node)?.defs ?? [];
    if (!definition) return node.name;
    const { name, node: declaration, parent } = definition;
    if (parent?.type === "ImportDeclaration") {
      const imported = moduleOf(parent.source.value);
      return declaration.type === "ImportSpecifier" ? member(imported, keyOf(declaration)) : imported;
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

function parentsOf(nodes: Node[]): Map<Node, Node> {
  const parents = new Map<Node, Node>();
  for (const node of nodes) {
    for (const child of Object.values(node).flat()) if (child?.type) parents.set(child, node);
  }
  return parents;
}

function moduleOf(specifier: unknown): string {
  return KNOWN_MODULE.exec(`${specifier}`)?.[1] ?? "";
}

function isCall(node: Node): node is Call {
  return node.type === "CallExpression" || node.type === "NewExpression";
}

/** Among the values of expressions, that is a function or a class. */
function hasBody(node: Node): boolean {
  return "body" in node;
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

/** The expression, if any, that a node makes the default export. */
function exportedBy(node: Node): Node[] {
  if (node.type === "ExportSpecifier") return keyOf(node) === "default" ? [node.local] : [];
  if (node.type === "ExportDefaultDeclaration") {
    return [("id" in node.declaration && node.declaration.id) || (node.declaration as Node)];
  }
  return [];
}

/** The same in CommonJS. */
function assignedToExports(node: Node): Node[] {
  if (node.type !== "AssignmentExpression" || node.left.type !== "MemberExpression") return [];
  const target = keyOf(node.left) === "default" ? node.left.object : node.left;
  return (target.type === "Identifier" ? target.name : keyOf(target)) === "exports" ? [node.right] : [];
}

function namedExportsOf(node: Node): Node[] {
  if (node.type !== "ExportNamedDeclaration" || node.declaration?.type !== "VariableDeclaration") return [];
  return node.declaration.declarations.flatMap(({ init }) => init ?? []);
}

/** The `b` of `a.b`, `a["b"]`, `{ b: a }`, `import { b as a }` and `export { a as b }`. */
function keyOf(node: Node): string {
  const { property, key, imported, exported, computed } = node as unknown as Record<string, Node | undefined>;
  const named = property ?? key ?? imported ?? exported;
  if (named?.type === "Literal") return `${named.value}`;
  return named?.type === "Identifier" && !computed ? named.name : "";
}
