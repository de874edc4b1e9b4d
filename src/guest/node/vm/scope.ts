import type { Declare, Evaluator, ScriptOrder } from "../../../protocol/vm-calls.ts";
import { host } from "../../kernel.ts";

/** Where scripts run, and what they have declared there. */
export class Scope {
  /** A script's `this`. */
  readonly global: object;
  /** The names of `var` and `function` declarations. */
  readonly variables: Set<PropertyKey>;
  readonly #lexicalNames = new Set<string>();
  readonly #parts: Parts;

  constructor(parts: Parts) {
    this.global = parts.global;
    this.variables = parts.variables ?? new Set();
    this.#parts = parts;
  }

  evaluate(code: string, importer: unknown, extensions?: object[]): unknown {
    return Reflect.apply(this.#parts.evaluator, this.global, [code, extensions ?? this.#declare, importer]);
  }

  /** Throws the syntax errors of this scope's context. */
  prepare(source: string, order: ScriptOrder): string {
    const prepared = host("vm", "prepare", source, order);
    if ("code" in prepared) return prepared.code;
    const error = new this.#parts.SyntaxError(prepared.invalid);
    error.stack = `${prepared.excerpt}\n${error.stack}`;
    throw error;
  }

  readonly #declare: Declare = (variables, functions, accessors) => {
    const { global, own, lexicals, SyntaxError: Invalid } = this.#parts;
    const names = [...variables, ...functions.map(([name]) => name)];
    const lexicalNames = Object.keys(accessors);
    const taken =
      [...names, ...lexicalNames].find((name) => this.#lexicalNames.has(name)) ??
      lexicalNames.find((name) => this.variables.has(name));
    if (taken !== undefined) throw new Invalid(`Identifier '${taken}' has already been declared`);
    for (const name of lexicalNames) {
      this.#lexicalNames.add(name);
      Object.defineProperty(lexicals, name, { ...Object.getOwnPropertyDescriptor(accessors, name), enumerable: false });
    }
    for (const name of names) {
      this.variables.add(name);
      if (name in global) continue;
      const configurable = own !== global;
      Object.defineProperty(own, name, { value: undefined, writable: true, enumerable: true, configurable });
    }
    for (const [name, value] of functions)
      Reflect.set(global, name, Object.defineProperty(value, "name", { value: name }));
  };
}

interface Parts {
  evaluator: Evaluator;
  global: object;
  /** Holds a variable until it is assigned. */
  own: object;
  /** Where the evaluator's code finds the `let`, `const` and `class` of earlier scripts. */
  lexicals: object;
  variables?: Set<PropertyKey>;
  SyntaxError: SyntaxErrorConstructor;
}
