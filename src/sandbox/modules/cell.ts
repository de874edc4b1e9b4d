import type { ExportDefaultDeclaration, ImportDeclaration, AnyNode as Node, VariableDeclaration } from "acorn";
import { ASYNC, IMPORTER, REWRITTEN_WORD } from "../../protocol/insertions.ts";
import type { CellImport, CellNeeds } from "../../protocol/module-calls.ts";
import { awaits, nameOf, valueStart } from "./es-module.ts";
import { instrument } from "./instrument.ts";
import { parseAnyScript } from "./parser.ts";
import { applyEdits, type Edit, insertions, literal, type Wrapping } from "./positions.ts";
import { COMMONJS_SCOPE, USES_SCOPE, type Wrapped } from "./translate.ts";
import { assignedBy, boundNames, outerReferences } from "./variables.ts";

/**
 * A cell as the body of a function, whose declarations become assignments to globals. So each can be declared again, and
 * an earlier cell's function finds the latest. One that would replace a built-in global is kept where only cells look.
 */

/** The `CellScope`. */
const SCOPE = "ºcell";
/** Starts the name of a declared function, which would otherwise hide its global from the cell. */
const HOISTED = "º";

/** What the cells so far have declared, as far as it changes how the next is read. */
export interface Declared {
  builtIn: ReadonlySet<string>;
  shadowing: ReadonlySet<string>;
  constants: ReadonlySet<string>;
}

export interface WrappedCell extends Wrapped {
  /** Each variable that it declares, and whether that is a constant. */
  variables: Map<string, boolean>;
}

/** Throws `InvalidSource`. */
export function asCell(path: string, code: string, typed: boolean, declared: Declared, added: Wrapping[]): WrappedCell {
  return new Cell(code, declared).wrap(path, typed, added);
}

/** One line that opens no block, ends no statement and hides nothing in a comment or an escape. */
const ONE_LINE = /^[^\n\r\u2028\u2029{};/\\]*$/;
const MAY_ASSIGN = /=|\+\+|--/;
const WORD = /[\p{ID_Continue}$]+/gu;

/**
 * Most cells only look at a value, and need no parser. If V8 takes this script, the code is one expression, in which
 * `asCell` would change nothing.
 */
export function asExpression(code: string, { shadowing, constants }: Declared): Wrapped | undefined {
  if (!ONE_LINE.test(code) || REWRITTEN_WORD.test(code) || USES_SCOPE.test(code)) return undefined;
  const mayAssign = MAY_ASSIGN.test(code);
  const isSpecial = (word: string): boolean =>
    word === "let" || shadowing.has(word) || (mayAssign && constants.has(word));
  if (code.match(WORD)?.some(isSpecial)) return undefined;
  const body = applyEdits(code, [{ start: 0, end: 0, text: "return " }]);
  return { script: `[(function(){\n${body.code}\n})]`, origin: body.origin };
}

/** An enum is compiled to `var A = function (A) { … }(A || {})`. */
function enumsIn({ declarations }: VariableDeclaration): string[] {
  return declarations.flatMap(({ id, init }) => {
    const [earlier] =
      init?.type === "CallExpression" && init.callee.type === "FunctionExpression" ? init.arguments : [];
    const isEnum = earlier?.type === "LogicalExpression" && earlier.left.type === "Identifier";
    return isEnum ? boundNames(id).filter((name) => name === nameOf(earlier.left)) : [];
  });
}

class Cell {
  readonly #code: string;
  readonly #declared: Declared;
  readonly #variables = new Map<string, boolean>();
  readonly #imports: CellImport[] = [];
  readonly #edits: Edit[] = [];
  readonly #wrappings: Wrapping[] = [];
  /** Each `var` outside a function, however deep in blocks. */
  readonly #vars: VariableDeclaration[] = [];
  readonly #loopHeads = new Map<Node, "assigned" | "evaluated">();
  readonly #shorthands = new Set<number>();
  readonly #mentioned = new Set<string>();
  readonly #assigned = new Set<string>();
  #prelude = "";
  #awaits = false;

  constructor(code: string, declared: Declared) {
    this.#code = code;
    this.#declared = declared;
  }

  wrap(path: string, typed: boolean, added: Wrapping[]): WrappedCell {
    const code = this.#code;
    const program = parseAnyScript(code, (node, inFunction) => this.#survey(node, inFunction));
    const statements = program.body;
    for (const statement of statements) this.#statement(statement);
    for (const declaration of this.#vars) this.#assign(declaration);
    // An enum would add its members to whatever an earlier cell left under its name.
    if (typed) for (const name of this.#vars.flatMap(enumsIn)) this.#prelude += `${this.#declare(name)}=void 0;`;
    this.#returnValueOf(statements.findLast(({ type }) => type !== "EmptyStatement" && type !== "FunctionDeclaration"));
    const needsScopes =
      this.#mentioned.values().some((name) => this.#shadows(name)) ||
      this.#assigned.values().some((name) => this.#isConstant(name));
    if (needsScopes)
      for (const [identifier, isAssigned] of outerReferences(program)) this.#redirect(identifier, isAssigned);

    // As a module, it leaves the tracking of its async functions to our prelude.
    const wrappings = REWRITTEN_WORD.test(code) ? instrument({ ...program, sourceType: "module" }, code).wrappings : [];
    const body = applyEdits(code, [...this.#edits, ...insertions([...wrappings, ...added, ...this.#wrappings])]);
    const isStrict = statements[0]?.type === "ExpressionStatement" && statements[0].directive === "use strict";
    const hoisted = isStrict ? [...this.#variables.keys()] : this.#vars.flatMap(boundNames);
    const takesScope = USES_SCOPE.test(code);
    const isPlain = !takesScope && hoisted.length + this.#imports.length === 0;
    const needs: CellNeeds = { path, typed, hoisted, imports: this.#imports, takesScope };
    const parameters = `${IMPORTER},${SCOPE}${takesScope ? `,${COMMONJS_SCOPE}` : ""}`;
    const opening = `${this.#awaits ? "async " : ""}function(${parameters}){${isStrict ? '"use strict";' : ""}`;
    const script = `[(${opening}${this.#prelude}\n${body.code}\n})${isPlain ? "" : `,${literal(needs)}`}]`;
    return { script, origin: body.origin, variables: this.#variables };
  }

  #survey(node: Node, inFunction: boolean): void {
    for (const name of assignedBy(node)) this.#assigned.add(name);
    if (node.type === "Identifier") this.#mentioned.add(node.name);
    else if (node.type === "Property" && node.shorthand) this.#shorthands.add(node.start);
    if (inFunction) return;
    this.#awaits ||= awaits(node);
    if (node.type === "VariableDeclaration" && node.kind === "var") this.#vars.push(node);
    else if (node.type === "ForInStatement" || node.type === "ForOfStatement")
      this.#loopHeads.set(node.left, "assigned");
    else if (node.type === "ForStatement" && node.init) this.#loopHeads.set(node.init, "evaluated");
  }

  #statement(node: Node): void {
    if (node.type === "ImportDeclaration") this.#import(node);
    else if (node.type === "ExportDefaultDeclaration") this.#exportDefault(node);
    else if (node.type === "ExportNamedDeclaration" && node.declaration) {
      this.#replace(node.start, node.declaration.start, ";");
      this.#statement(node.declaration);
    } else if (node.type.startsWith("Export")) this.#replace(node.start, node.end, ";");
    else if (node.type === "VariableDeclaration" && (node.kind === "let" || node.kind === "const")) this.#assign(node);
    else if (node.type === "ClassDeclaration" && node.id) {
      this.#replace(node.start, node.start, `;${this.#declare(node.id.name)}=`);
      this.#replace(node.end, node.end, ";");
    } else if (node.type === "FunctionDeclaration" && node.id) {
      const { name, start, end } = node.id;
      const named = `${SCOPE}.named(${HOISTED}${name},"${name}")`;
      this.#wrappings.push({ start, end, before: HOISTED });
      this.#prelude += `${this.#declare(name)}=${node.async ? `${ASYNC}.declared(${named})` : named};`;
    }
  }

  #import(node: ImportDeclaration): void {
    const names = node.specifiers.map((specifier): CellImport["names"][number] => {
      const whole = specifier.type === "ImportNamespaceSpecifier" ? null : "default";
      this.#declare(specifier.local.name, true);
      return [specifier.local.name, specifier.type === "ImportSpecifier" ? nameOf(specifier.imported) : whole];
    });
    const attributes = Object.fromEntries(node.attributes.map(({ key, value }) => [nameOf(key), `${value.value}`]));
    this.#imports.push({ specifier: nameOf(node.source), attributes, names });
    this.#replace(node.start, node.end, ";");
  }

  #exportDefault({ start, end, declaration }: ExportDefaultDeclaration): void {
    const [name] = declaration.type.endsWith("Declaration") ? boundNames(declaration) : [];
    this.#replace(start, valueStart(this.#code, start), name === undefined ? `;${SCOPE}.exported=` : ";");
    if (name !== undefined) this.#statement(declaration);
    if (name !== undefined) this.#replace(end, end, `;${SCOPE}.exported=${this.#declare(name)};`);
    else if (declaration.type.endsWith("Declaration")) this.#replace(end, end, ";");
  }

  /** `let a = 1, { b } = c` becomes `0, a = 1, { b } = c`. */
  #assign(node: VariableDeclaration): void {
    const head = this.#loopHeads.get(node);
    for (const name of boundNames(node)) this.#declare(name, node.kind === "const");
    this.#replace(node.start, node.start + node.kind.length, head === "assigned" ? "" : "0,");
    for (const { id, init, end } of head === "assigned" ? [] : node.declarations) {
      if (init) continue;
      const ending = !head && end === node.end ? ";" : "";
      this.#replace(id.start, end, (node.kind === "var" ? "0" : `${this.#declare(nameOf(id))}=void 0`) + ending);
    }
  }

  #returnValueOf(node: Node | null | undefined): void {
    if (node?.type === "ExpressionStatement") this.#replace(node.start, node.start, "return ");
    else if (node?.type === "BlockStatement") this.#returnValueOf(node.body.at(-1));
    else if (node?.type === "IfStatement")
      for (const branch of [node.consequent, node.alternate]) this.#returnValueOf(branch);
    else if (node?.type === "TryStatement")
      for (const block of [node.block, node.handler?.body]) this.#returnValueOf(block);
  }

  #redirect(identifier: Node, isAssigned: boolean): void {
    const { start, end } = identifier;
    const name = nameOf(identifier);
    const holder = isAssigned && this.#isConstant(name) ? "constants" : this.#shadows(name) && "shadowing";
    const key = this.#shorthands.has(start) ? `${name}:` : "";
    if (holder) this.#wrappings.push({ start, end, before: `${key}${SCOPE}.${holder}.` });
  }

  /** Gives the expression that a value is assigned to. */
  #declare(name: string, isConstant = false): string {
    this.#variables.set(name, isConstant);
    return this.#shadows(name) ? `${SCOPE}.shadowing.${name}` : name;
  }

  #shadows(name: string): boolean {
    return this.#declared.shadowing.has(name) || (this.#variables.has(name) && this.#declared.builtIn.has(name));
  }

  #isConstant(name: string): boolean {
    return this.#variables.get(name) ?? this.#declared.constants.has(name);
  }

  #replace(start: number, end: number, text: string): void {
    this.#edits.push({ start, end, text });
  }
}
