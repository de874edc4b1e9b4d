import type { AnyNode as Node, Program } from "acorn";
import { library } from "./libraries.ts";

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

/** The variables, declared elsewhere, that a node gives a new value. */
export function assignedBy(node: Node): string[] {
  switch (node.type) {
    case "UpdateExpression":
      return boundNames(node.argument);
    case "AssignmentExpression":
    case "ForInStatement":
    case "ForOfStatement":
      return node.left.type === "VariableDeclaration" ? [] : boundNames(node.left);
    default:
      return [];
  }
}

/** The identifiers that read a variable which the module imports, by that variable's name. To export it is no read. */
export function readsOfImports(program: Program): Map<string, Node[]> {
  const exported = new Set<Node>(
    program.body.flatMap((node) =>
      node.type === "ExportNamedDeclaration" ? node.specifiers.map(({ local }) => local) : [],
    ),
  );
  const scopes = library("eslint-scope").analyze(program as never, { ecmaVersion: 2026, sourceType: "module" });
  const reads = new Map<string, Node[]>();
  for (const { name, defs, references } of scopes.globalScope?.childScopes[0]?.variables ?? []) {
    if (defs[0]?.type !== "ImportBinding") continue;
    const identifiers = references
      .filter((reference) => reference.isReadOnly())
      .map(({ identifier }) => identifier as Node);
    reads.set(
      name,
      identifiers.filter((identifier) => !exported.has(identifier)),
    );
  }
  return reads;
}
