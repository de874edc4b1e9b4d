import type { Function as FunctionNode, AnyNode as Node, Options, Program, TokenType } from "acorn";
import { library } from "./libraries.ts";
import { InvalidSource, positionAt } from "./positions.ts";
import { skim } from "./skim.ts";

export const EQUALITY = /^[=!]==?$/;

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
  input: string;
  /** Where the current token starts, and where the next is read from. */
  start: number;
  pos: number;
  type: TokenType;
  inAsync: boolean;
  scopeStack: object[];
  get allowUsing(): boolean;
  nextToken(): void;
  parseStatement(context: string | null, ...rest: unknown[]): Node;
  parse(): Program;
  currentVarScope(): object;
  finishNode(node: Node, type: string): Node;
  checkLocalExport(name: Node): void;
  catchStackOverflow<Result>(parse: () => Result): Result;
  validateRegExpPattern(): void;
  parseFunctionBody(node: FunctionNode, ...rest: unknown[]): void;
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

interface Reading {
  options: Partial<Options>;
  visit?: Visit;
  /** It may export the names of types, which are not declared. */
  typed?: boolean;
  /** A function that holds nothing to rewrite gets an empty body, many times faster than acorn would read it. */
  skims?: boolean;
  /** Gets each body that is passed over, as a script. Nothing else then is. */
  onSkim?(code: string): void;
  /** No statement of the top level is passed over. */
  keepsTop?: boolean;
}

const FRAGMENT = { sourceType: "commonjs", allowSuperOutsideMethod: true, checkPrivateFields: false } as const;

let Parser: ReturnType<typeof defineParser> | undefined;

function defineParser(): new (source: string, reading: Reading) => AcornParser {
  return class extends (library("acorn").Parser as unknown as typeof AcornParser) {
    readonly #reading: Reading;
    readonly #skimmedTo = new WeakMap<object, number>();

    constructor(source: string, reading: Reading) {
      super({ ecmaVersion: "latest", ...reading.options }, source);
      this.#reading = reading;
      Object.assign(this.currentVarScope(), { var: new Names(), lexical: new Names(), functions: new Names() });
    }

    override finishNode(node: Node, type: string): Node {
      super.finishNode(node, type);
      this.#reading.visit?.(node, this.currentVarScope() !== this.scopeStack[0]);
      return node;
    }

    override checkLocalExport(name: Node): void {
      if (!this.#reading.typed) super.checkLocalExport(name);
    }

    /** acorn reports a stack overflow as a syntax error. V8 may accept that code, and would run it uninstrumented. */
    override catchStackOverflow<Result>(parse: () => Result): Result {
      return parse();
    }

    /** All code runs as the body of a function, where V8 checks it next. */
    override get allowUsing(): boolean {
      return true;
    }

    /** V8 checks each pattern next, in a fraction of the time. */
    override validateRegExpPattern(): void {}

    override parseFunctionBody(node: FunctionNode, ...rest: unknown[]): void {
      if (this.#reading.skims && !node.async && this.input[this.start] === "{") {
        const { end = this.pos } = skim(this.input, this.pos);
        if (end > this.pos) this.#reading.onSkim?.(standingAlone(this.input.slice(this.pos, end), node.generator));
        this.pos = end;
      }
      super.parseFunctionBody(node, ...rest);
    }

    /** A bundle is one function of thousands of statements, of which few need rewriting. */
    override parseStatement(context: string | null, ...rest: unknown[]): Node {
      const statement = super.parseStatement(context, ...rest);
      if (!this.#reading.skims || this.#reading.onSkim) return statement;
      const scope = this.currentVarScope();
      const isKept = this.#reading.keepsTop && scope === this.scopeStack[0];
      const isInBody = !context && !isKept && scope === this.scopeStack.at(-1) && !this.inAsync;
      // A body's first statement after its directives stays, because code may be added before it.
      const isFollowed = statement.type !== "ExpressionStatement" && this.type.keyword === "var";
      if (isInBody && isFollowed && this.start >= (this.#skimmedTo.get(scope) ?? 0)) {
        const { clearTo, reached } = skim(this.input, this.start);
        this.#skimmedTo.set(scope, reached);
        this.pos = clearTo;
        this.nextToken();
      }
      return statement;
    }
  };
}

/** Unless the reads of its imports matter, a body that holds nothing to rewrite goes to `onSkim`, and not to `visit`. */
export function parseModule(source: string, dialect: Dialect, visit: Visit, onSkim: Reading["onSkim"]): Program {
  const { typed, isSnippet, live } = dialect;
  // Only the analysis of scopes needs `ranges`.
  const ranges = typed || live;
  const options = { sourceType: "module", allowReturnOutsideFunction: isSnippet, ranges } as const;
  return parse(source, { options, visit, typed, skims: !ranges, onSkim });
}

/** Parses what `onSkim` was given. */
export function parseSkimmed(code: string, visit: Visit): void {
  parse(code, { options: FRAGMENT, visit });
}

/** A body, in a function that allows all that its own did. */
function standingAlone(body: string, isGenerator: boolean): string {
  return isGenerator ? `({*_(){${body}}})` : `(class extends null{constructor(){${body}}})`;
}

/** CommonJS, or code for `eval`, which may use `super` and private names. Only what is to be rewritten is in the tree. */
export function skimScript(source: string): Program {
  return parse(source, { options: FRAGMENT, skims: true });
}

/** A script's top level, with little of what is in its functions. */
export function outlineScript(source: string): Program {
  return parse(source, { options: {}, skims: true, keepsTop: true });
}

/** For a look at code whose module system is not yet known. Only the analysis of scopes needs `ranges`. */
export function parseAnyScript(source: string, visit: Visit, { ranges } = { ranges: true }): Program {
  const lenient = {
    allowImportExportEverywhere: true,
    allowAwaitOutsideFunction: true,
    allowReturnOutsideFunction: true,
    allowSuperOutsideMethod: true,
    checkPrivateFields: false,
  };
  return parse(source, { options: { ...lenient, ranges }, visit, typed: true });
}

function parse(source: string, reading: Reading): Program {
  Parser ??= defineParser();
  try {
    return new Parser(source, reading).parse();
  } catch (error) {
    if (!(error instanceof SyntaxError && "pos" in error)) throw error;
    throw new InvalidSource(error.message.replace(/ \(\d+:\d+\)$/, ""), positionAt(source, Number(error.pos)));
  }
}
