import type { ESTree } from "meriyah";
import { library } from "./libraries.ts";
import { InvalidSource } from "./positions.ts";

export type Node = ESTree.Node;

/** The parser is asked for these on every node. */
export function span(node: Node): { start: number; end: number } {
  return { start: node.start as number, end: node.end as number };
}

/** A `lenient` parse leaves undeclared exports and a top-level `return` alone. */
export function parseModule(source: string, lenient: { exports: boolean; returns: boolean }): ESTree.Program {
  const { parse, isParseError } = library("meriyah");
  try {
    return parse(source, {
      sourceType: "module",
      ranges: true,
      next: true,
      validateRegex: false,
      lexical: !lenient.exports,
      globalReturn: lenient.returns,
    });
  } catch (error) {
    if (!isParseError(error)) throw error;
    throw new InvalidSource(error.description, { line: error.loc.start.line, column: error.loc.start.column + 1 });
  }
}

/** Visits `root` and all below it, without recursion: generated code nests deeply. A class field counts as a function. */
export function walk(root: Node, visit: (node: Node, inFunction: boolean) => void): void {
  const outside = [root];
  const inside: Node[] = [];
  for (const pending of [outside, inside]) {
    for (let node = pending.pop(); node; node = pending.pop()) {
      visit(node, pending === inside);
      const below = node.type.includes("Function") || node.type === "PropertyDefinition" ? inside : pending;
      for (const key in node) {
        const child = node[key as keyof Node] as unknown as Node | (Node | null)[] | null;
        if (typeof child !== "object" || child === null || key === "range") continue;
        if (Array.isArray(child)) {
          for (const item of child) if (item) below.push(item);
        } else if (child.type) below.push(child);
      }
    }
  }
}

/** The variables that a declaration or a pattern binds. */
export function boundNames(node: Node | null | undefined): string[] {
  switch (node?.type) {
    case "Identifier":
      return [node.name];
    case "VariableDeclaration":
      return node.declarations.flatMap(({ id }) => boundNames(id));
    case "FunctionDeclaration":
    case "ClassDeclaration":
      return boundNames(node.id);
    case "ObjectPattern":
      return node.properties.flatMap(boundNames);
    case "ArrayPattern":
      return node.elements.flatMap(boundNames);
    case "Property":
      return boundNames(node.value);
    case "AssignmentPattern":
      return boundNames(node.left);
    case "RestElement":
      return boundNames(node.argument);
    default:
      return [];
  }
}

/** The identifiers that read a variable which the module imports, by that variable's name. */
export function readsOfImports(program: ESTree.Program): Map<string, Node[]> {
  const scopes = library("eslint-scope").analyze(program as never, { ecmaVersion: 2026, sourceType: "module" });
  const imported = scopes.globalScope?.childScopes[0]?.variables.filter(
    ({ defs }) => defs[0]?.type === "ImportBinding",
  );
  return new Map(
    imported?.map(({ name, references }) => [
      name,
      references.filter((reference) => reference.isReadOnly()).map(({ identifier }) => identifier as Node),
    ]),
  );
}
