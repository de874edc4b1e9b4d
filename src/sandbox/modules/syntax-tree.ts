import type { AnyNode as Node, Parser, Program } from "acorn";
import { library } from "./libraries.ts";
import { InvalidSource, positionAt } from "./positions.ts";

export interface Dialect {
  /** It was TypeScript, so it may still import and export the names of types. */
  typed: boolean;
  isSnippet: boolean;
  /** Each imported variable holds a getter, and each read calls it. Otherwise it holds the value. */
  live: boolean;
}

let typedParser: typeof Parser | undefined;

function parserFor(typed: boolean): typeof Parser {
  const { Parser } = library("acorn");
  if (!typed) return Parser;
  typedParser ??= class extends Parser {
    checkLocalExport(): void {}
  };
  return typedParser;
}

export function parseModule(source: string, { typed, isSnippet, live }: Dialect): Program {
  try {
    // Only the analysis of scopes needs `ranges`.
    return parserFor(typed).parse(source, {
      ecmaVersion: "latest",
      sourceType: "module",
      allowReturnOutsideFunction: isSnippet,
      ranges: typed || live,
    });
  } catch (error) {
    if (!(error instanceof SyntaxError && "pos" in error)) throw error;
    throw new InvalidSource(error.message.replace(/ \(\d+:\d+\)$/, ""), positionAt(source, Number(error.pos)));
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
