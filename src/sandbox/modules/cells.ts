import type ivm from "isolated-vm";
import { LRUCache } from "lru-cache";
import { GUEST_ROOT } from "../../protocol/changes.ts";
import { MB } from "../../protocol/limits.ts";
import type { RunScope } from "../worker/scope.ts";
import { asCell, asExpression, type WrappedCell } from "./cell.ts";
import type { Loaded } from "./code-frame.ts";
import { compileScript, firstValid, fromV8, inEachLanguage, TYPE_ARGUMENTS } from "./compile.ts";
import { conditionChecks, MAY_HAVE_CONDITION } from "./conditions.ts";
import { InvalidSource, type Origin, type Rewritten, through, unmoved } from "./positions.ts";
import { COMMONJS_SCOPE } from "./translate.ts";

/** The cells that a stack trace can still be traced to. */
const KEPT = { max: 1000, maxSize: 16 * MB };
/** As in a console, `{ a: 1 }` alone is an object and not a block. */
const BRACED = /^\s*\{.*\}\s*$/s;

interface CompiledSource extends Loaded, Pick<WrappedCell, "variables"> {
  path: string;
  script: ivm.Script;
  /** The state of the declarations that it was compiled under. */
  revision: number;
}

/** The cells of one interpreter. */
export class Cells {
  readonly #isolate: ivm.Isolate;
  readonly #checksConditions: boolean;
  readonly #loaded: Map<string, Loaded>;
  readonly #declared: { builtIn: Set<string>; shadowing: Set<string>; constants: Set<string> };
  /** The latest that has each source is used again, so that a cell that is called often is compiled once. */
  readonly #bySource = new Map<string, CompiledSource>();
  readonly #byPath = new LRUCache<string, CompiledSource>({
    ...KEPT,
    sizeCalculation: ({ source }) => Math.min(source.length + 1, KEPT.maxSize),
    dispose: (cell) => this.#forget(cell),
  });
  #count = 0;
  #revision = 0;

  constructor({ isolate, job }: RunScope, loaded: Map<string, Loaded>, globals: string[]) {
    const builtIn = new Set([...globals, ...COMMONJS_SCOPE.split(",")]);
    this.#isolate = isolate;
    this.#checksConditions = job.plansEffects === true;
    this.#loaded = loaded;
    this.#declared = { builtIn, shadowing: new Set(), constants: new Set() };
  }

  /** Run the script before the next call, which may release it. */
  compile(source: string): { path: string; script: ivm.Script | InvalidSource } {
    const path = `${GUEST_ROOT}/[cell ${++this.#count}]`;
    const known = this.#bySource.get(source);
    try {
      const cell = known?.revision === this.#revision ? known : this.#compileNew(path, source);
      this.#byPath.set(cell.path, cell);
      this.#bySource.set(source, cell);
      this.#loaded.set(cell.path, cell);
      this.#adopt(cell.variables);
      return cell;
    } catch (error) {
      if (!(error instanceof InvalidSource)) throw error;
      this.#loaded.set(`${GUEST_ROOT}/[cell]`, { source, origin: unmoved });
      return { path: `${GUEST_ROOT}/[cell]`, script: error };
    }
  }

  isConstant(name: string): boolean {
    return this.#declared.constants.has(name);
  }

  close(): void {
    this.#byPath.clear();
  }

  #compileNew(path: string, source: string): CompiledSource {
    const needsParser = TYPE_ARGUMENTS.test(source) || (this.#checksConditions && MAY_HAVE_CONDITION.test(source));
    const plain = needsParser ? undefined : this.#expression(path, source);
    return plain ?? this.#translate(path, source);
  }

  #expression(path: string, source: string): CompiledSource | undefined {
    const wrapped = asExpression(source, this.#declared);
    if (!wrapped) return undefined;
    try {
      const script = compileScript(this.#isolate, path, wrapped.script);
      return { path, source, script, origin: wrapped.origin, variables: new Map(), revision: this.#revision };
    } catch {
      // It is a statement, or TypeScript, or the parser will say what is wrong with it.
      return undefined;
    }
  }

  #translate(path: string, source: string): CompiledSource {
    const read = (text: string, toSource: Origin) => (): CompiledSource => {
      try {
        const cell = inEachLanguage(text, (javascript, typed) => this.#compileJavaScript(path, javascript, typed));
        return { ...cell, path, source, origin: through(cell.origin, toSource), revision: this.#revision };
      } catch (error) {
        throw error instanceof InvalidSource ? new InvalidSource(error.message, toSource(error.position)) : error;
      }
    };
    const plain = read(source.replace(/^#!/, "//"), unmoved);
    return BRACED.test(source) ? firstValid([read(`(${source})`, withoutParenthesis), plain]) : plain();
  }

  #compileJavaScript(
    path: string,
    javascript: Rewritten,
    typed: boolean,
  ): Pick<CompiledSource, "script" | "origin" | "variables"> {
    let origin = javascript.origin;
    try {
      const added = this.#checksConditions ? conditionChecks(javascript.code) : [];
      const cell = asCell(path, javascript.code, typed, this.#declared, added);
      origin = through(cell.origin, origin);
      return { variables: cell.variables, origin, script: compileScript(this.#isolate, path, cell.script) };
    } catch (error) {
      const { message, position } = error instanceof InvalidSource ? error : fromV8(error, path);
      throw new InvalidSource(message, origin(position));
    }
  }

  #adopt(variables: Map<string, boolean>): void {
    const { builtIn, shadowing, constants } = this.#declared;
    for (const [name, isConstant] of variables) {
      if (isConstant !== constants.has(name) || (builtIn.has(name) && !shadowing.has(name))) this.#revision++;
      if (builtIn.has(name)) shadowing.add(name);
      if (isConstant) constants.add(name);
      else constants.delete(name);
    }
  }

  #forget(cell: CompiledSource): void {
    if (this.#bySource.get(cell.source) === cell) this.#bySource.delete(cell.source);
    this.#loaded.delete(cell.path);
    cell.script.release();
  }
}

const withoutParenthesis: Origin = ({ line, column }) => ({
  line,
  column: line === 1 ? Math.max(1, column - 1) : column,
});
