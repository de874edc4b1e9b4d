import type { CallExpression, NewExpression, AnyNode as Node } from "acorn";
import { parseAnyScript } from "../parser.ts";
import { type Variable, variablesOf } from "../variables.ts";
import { Effort } from "./effort.ts";

/** Variables can be declared in a circle. */
const MAX_PATH_DEPTH = 8;
const MAX_MEANING_DEPTH = 200;
const KNOWN_MODULE = /^(?:node:)?(process|util)$/;
const GIVES_ITS_ARGUMENT = /^Object\.(?:assign|freeze)$/;

export type Call = CallExpression | NewExpression;

/** A script's syntax tree, and what its expressions may stand for. */
export class Script {
  /** Each comes after all that it holds. */
  readonly nodes: Node[] = [];
  readonly topLevelCalls = new Set<Call>();
  readonly variableOf: (node: Node) => Variable | undefined;
  readonly #meanings = new Map<Node, Node[]>();
  /** What each `for…of` goes through, by the declaration of its variable. */
  readonly #loops = new Map<Node | null | undefined, Node>();
  /** What is assigned to `module.exports`. */
  readonly #exported: Node[];
  readonly #effort: Effort;
  #parents: Map<Node, Node> | undefined;
  #depth = 0;

  /** Throws `InvalidSource`. */
  constructor(code: string) {
    const program = parseAnyScript(code, (node, inFunction) => {
      this.nodes.push(node);
      if (isCall(node) && !inFunction) this.topLevelCalls.add(node);
      if (node.type === "ForOfStatement") this.#loops.set(node.left, node.right);
    });
    this.variableOf = variablesOf(program);
    this.#effort = new Effort(this.nodes.length);
    this.#exported = this.nodes.flatMap((node) =>
      node.type === "AssignmentExpression" && this.pathOf(node.left) === "module.exports" ? node.right : [],
    );
  }

  parentOf(node: Node): Node | undefined {
    this.#parents ??= parentsOf(this.nodes);
    return this.#parents.get(node);
  }

  /** Whether an expression is another module's exports, or a part of them. */
  isImported(node: Node): boolean {
    const root = rootOf(node);
    const { type, node: declaration } = this.variableOf(root)?.defs[0] ?? {};
    const value = declaration?.type === "VariableDeclarator" && declaration.init ? rootOf(declaration.init) : root;
    return type === "ImportBinding" || (value.type === "CallExpression" && this.pathOf(value.callee) === "require");
  }

  /** The functions, classes and objects that an expression may give. A variable of unknown value stands for itself. */
  meaningsOf(node: Node): Node[] {
    if (this.#depth > MAX_MEANING_DEPTH) return [];
    this.#depth++;
    // The empty list ends a circle of declarations.
    if (!this.#meanings.has(node)) this.#meanings.set(node, []).set(node, [...new Set(this.#evaluate(node))]);
    this.#depth--;
    const meanings = this.#meanings.get(node) as Node[];
    return this.#effort.spend(meanings.length) ? meanings : meanings.slice(0, 1);
  }

  #evaluate(node: Node): Node[] {
    const of = (inner: Node | undefined): Node[] => (inner ? this.meaningsOf(inner) : []);
    switch (node.type) {
      case "Identifier": {
        const value = this.declaredValueOf(node);
        const looped = this.#loops.get(this.variableOf(node)?.defs[0]?.parent);
        const known = looped ? of(looped).flatMap((list) => this.membersOf(list, "")) : of(value);
        return known.length > 0 ? known : [value ?? this.variableOf(node)?.defs[0]?.name ?? []].flat();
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
        if (this.pathOf(node) === "module.exports") return this.#exported.flatMap(of);
        if (["call", "apply"].includes(keyOf(node))) return of(node.object);
        return of(node.object).flatMap((owner) => this.membersOf(owner, keyOf(node)));
      case "CallExpression":
        if (node.callee.type !== "MemberExpression") return [];
        if (keyOf(node.callee) === "bind") return of(node.callee.object);
        return GIVES_ITS_ARGUMENT.test(this.pathOf(node.callee)) ? of(node.arguments[0]) : [];
      default:
        return hasBody(node) || node.type === "ObjectExpression" || node.type === "ArrayExpression" ? [node] : [];
    }
  }

  /** An empty key may be any. A class stands for each of its methods. */
  membersOf(owner: Node, key: string): Node[] {
    if (owner.type.startsWith("Class")) return [owner];
    if (owner.type === "ArrayExpression") {
      const elements = key === "" ? owner.elements : [owner.elements[Number(key)]];
      if (!this.#effort.spend(elements.length)) return [];
      return elements.flatMap((element) => (element ? this.meaningsOf(element) : []));
    }
    if (owner.type !== "ObjectExpression" || !this.#effort.spend(owner.properties.length)) return [];
    return owner.properties.flatMap((part) =>
      "value" in part && (key === "" || key === keyOf(part)) ? this.meaningsOf(part.value) : [],
    );
  }

  /** The function or expression that a variable was declared with. */
  declaredValueOf(node: Node): Node | undefined {
    const { type, node: declaration } = this.variableOf(node)?.defs[0] ?? {};
    if (type === "FunctionName" || type === "ClassName") return declaration;
    const isPlain = declaration?.type === "VariableDeclarator" && declaration.id.type === "Identifier";
    return isPlain ? (declaration.init ?? undefined) : undefined;
  }

  /** Such as `process.argv.1`, through any variables that stand for a part of it. Empty if it starts at no global. */
  pathOf(node: Node, depth = 0): string {
    const member = (owner: string, key: unknown): string => owner && `${owner}.${key}`;
    if (depth > MAX_PATH_DEPTH) return "";
    if (node.type === "MetaProperty") return `${node.meta.name}.meta`;
    if (node.type === "ChainExpression") return this.pathOf(node.expression, depth + 1);
    if (node.type === "MemberExpression") return member(this.pathOf(node.object, depth + 1), keyOf(node));
    if (node.type === "CallExpression") {
      const callee = this.pathOf(node.callee, depth + 1);
      const [first] = node.arguments;
      if (first?.type !== "Literal") return "";
      if (callee === "require") return moduleOf(first.value);
      return callee === "process.argv.at" ? member("process.argv", first.value) : "";
    }
    if (node.type !== "Identifier") return "";
    const [definition] = this.variableOf(node)?.defs ?? [];
    if (!definition) return node.name;
    const { name, node: declaration, parent } = definition;
    if (parent?.type === "ImportDeclaration") {
      const imported = moduleOf(parent.source.value);
      return declaration.type === "ImportSpecifier" ? member(imported, keyOf(declaration)) : imported;
    }
    if (declaration.type !== "VariableDeclarator" || !declaration.init) return "";
    const { id, init } = declaration;
    const whole = this.pathOf(init, depth + 1);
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

export function isCall(node: Node): node is Call {
  return node.type === "CallExpression" || node.type === "NewExpression";
}

/** Among the values of expressions, that is a function or a class. */
export function hasBody(node: Node): boolean {
  return "body" in node;
}

/** The `a` of `a.b.c`. */
function rootOf(node: Node): Node {
  return node.type === "MemberExpression" ? rootOf(node.object) : node;
}

/** The `b` of `a.b`, `a["b"]`, `{ b: a }`, `import { b as a }` and `export { a as b }`. */
export function keyOf(node: Node): string {
  const { property, key, imported, exported, computed } = node as unknown as Record<string, Node | undefined>;
  const named = property ?? key ?? imported ?? exported;
  if (named?.type === "Literal") return `${named.value}`;
  return named?.type === "Identifier" && !computed ? named.name : "";
}
