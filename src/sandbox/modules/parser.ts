import type { AnyNode as Node, Options, Program } from "acorn";
import { library } from "./libraries.ts";
import { InvalidSource, positionAt } from "./positions.ts";

export interface Dialect {
  /** It was TypeScript, so it may still import and export the names of types. */
  typed: boolean;
  isSnippet: boolean;
  /** Each imported variable holds a getter, and each read calls it. Otherwise it holds the value. */
  live: boolean;
}

/** Sees each node as it is finished, which is far cheaper than a walk. A class field counts as a function. */
type Visit = (node: Node, inFunction: boolean) => void;

/** What acorn offers its plugins, and leaves out of its types. */
declare class AcornParser {
  constructor(options: Options, source: string);
  scopeStack: object[];
  parse(): Program;
  currentVarScope(): object;
  finishNode(node: Node, type: string): Node;
  checkLocalExport(name: Node): void;
}

/** acorn keeps a scope's names in arrays, and searches them at each declaration. A bundle has tens of thousands. */
class Names extends Set<string> {
  push(name: string): void {
    this.add(name);
  }

  indexOf(name: string): number {
    return this.has(name) ? 0 : -1;
  }
}

let ModuleParser: ReturnType<typeof defineParser> | undefined;

function defineParser(): new (
  source: string,
  dialect: Dialect,
  visit: Visit,
  options: Partial<Options>,
) => AcornParser {
  return class extends (library("acorn").Parser as unknown as typeof AcornParser) {
    readonly #typed: boolean;
    readonly #visit: Visit;

    constructor(source: string, { typed, isSnippet, live }: Dialect, visit: Visit, options: Partial<Options>) {
      // Only the analysis of scopes needs `ranges`.
      super(
        {
          ecmaVersion: "latest",
          sourceType: "module",
          allowReturnOutsideFunction: isSnippet,
          ranges: typed || live,
          ...options,
        },
        source,
      );
      this.#typed = typed;
      this.#visit = visit;
      Object.assign(this.currentVarScope(), { var: new Names(), lexical: new Names(), functions: new Names() });
    }

    override finishNode(node: Node, type: string): Node {
      this.#visit(super.finishNode(node, type), this.currentVarScope() !== this.scopeStack[0]);
      return node;
    }

    override checkLocalExport(name: Node): void {
      if (!this.#typed) super.checkLocalExport(name);
    }
  };
}

export function parseModule(source: string, dialect: Dialect, visit: Visit): Program {
  return parse(source, dialect, visit, {});
}

/** For a look at code whose module system is not yet known. */
export function parseAnyScript(source: string, visit: Visit): Program {
  const lenient = { sourceType: "script", allowImportExportEverywhere: true, allowAwaitOutsideFunction: true } as const;
  return parse(source, { typed: true, isSnippet: true, live: false }, visit, lenient);
}

function parse(source: string, dialect: Dialect, visit: Visit, options: Partial<Options>): Program {
  ModuleParser ??= defineParser();
  try {
    return new ModuleParser(source, dialect, visit, options).parse();
  } catch (error) {
    if (!(error instanceof SyntaxError && "pos" in error)) throw error;
    throw new InvalidSource(error.message.replace(/ \(\d+:\d+\)$/, ""), positionAt(source, Number(error.pos)));
  }
}
