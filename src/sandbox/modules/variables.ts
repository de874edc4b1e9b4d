import type { Identifier, AnyNode as Node, Program } from "acorn";
import type { ScopeManager } from "eslint-scope";
import { library } from "./libraries.ts";
import { parseSkimmed } from "./parser.ts";
import { InvalidSource } from "./positions.ts";

/** A word that is no property, and is not called, indexed or at the end of a string. Or an escape, which may spell any. */
const MAY_BE_ASSIGNED = /\\u|(?<![\w$]|[^.]\.)[\w$]+(?![\w$"'`]| ?[(.[])/g;
const PLAIN_NAME = /^[\w$]+$/;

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

/** All of `variables` that the bodies of functions assign to, and maybe other names. Few bodies need the parser. */
export function assignedIn(bodies: string[], variables: string[]): string[] {
  if (variables.length === 0) return [];
  const wanted = new Set([...variables, "\\u"]);
  const isSearchable = variables.every((name) => PLAIN_NAME.test(name));
  const assigned: string[] = [];
  for (const body of bodies) {
    if (isSearchable && !body.match(MAY_BE_ASSIGNED)?.some((word) => wanted.has(word))) continue;
    try {
      parseSkimmed(body, (node) => assigned.push(...assignedBy(node)));
    } catch (error) {
      // V8 reads the code next, and says better what is wrong with it.
      if (error instanceof InvalidSource) return variables;
      throw error;
    }
  }
  return assigned;
}

/** The identifiers that read a variable which the module imports, by that variable's name. To export it is no read. */
export function readsOfImports(program: Program): Map<string, Node[]> {
  const exported = exportedIn(program);
  const reads = new Map<string, Node[]>();
  for (const { name, defs, references } of analyze(program).globalScope?.childScopes[0]?.variables ?? []) {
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

/** Each identifier that means a top-level or a global variable, and whether it assigns to that after its declaration. */
export function outerReferences(program: Program): Map<Node, boolean> {
  const exported = exportedIn(program);
  const top = analyze(program).globalScope?.childScopes[0];
  const references = [...(top?.through ?? []), ...(top?.variables ?? []).flatMap(({ references }) => references)];
  const pairs = references.map((use) => [use.identifier as Node, use.isWrite() && !use.init] as const);
  return new Map(pairs.filter(([identifier]) => !exported.has(identifier)));
}

function exportedIn({ body }: Program): Set<Node> {
  return new Set(
    body.flatMap((node) => (node.type === "ExportNamedDeclaration" ? node.specifiers.map(({ local }) => local) : [])),
  );
}

/** What eslint-scope knows of a variable's declarations and uses. */
export interface Variable {
  defs: { type: string; name: Identifier; node: Node; parent?: Node | null }[];
  references: { identifier: Identifier; init?: boolean; isRead(): boolean; isWrite(): boolean }[];
}

/** Finds the variable that an identifier names. A global has none. */
export function variablesOf(program: Program): (node: Node) => Variable | undefined {
  let found: Map<unknown, unknown> | undefined;
  return (node) => {
    if (node.type !== "Identifier") return undefined;
    found ??= new Map(
      analyze(program)
        .scopes.flatMap(({ variables }) => variables)
        .flatMap((variable) =>
          [...variable.identifiers, ...variable.references.map(({ identifier }) => identifier)].map(
            (identifier) => [identifier, variable] as const,
          ),
        ),
    );
    return found.get(node) as Variable | undefined;
  };
}

function analyze(program: Program): ScopeManager {
  return library("eslint-scope").analyze(program as never, {
    ecmaVersion: 2026,
    sourceType: "module",
    ignoreEval: true,
  });
}
