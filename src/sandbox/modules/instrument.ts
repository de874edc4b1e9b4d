import type {
  CallExpression,
  ClassBody,
  Function as FunctionNode,
  AnyNode as Node,
  Program,
  VariableDeclaration,
  VariableDeclarator,
} from "acorn";
import { ASYNC, EVAL, IMPORTER, REWRITTEN_WORD } from "../../protocol/insertions.ts";
import { firstFrom, literal, passedTo, type Wrapping } from "./positions.ts";

/**
 * Adds the calls by which the guest sees each promise that syntax makes or awaits (guest/kernel/async.ts), all code that is
 * given to `eval` (guest/kernel/eval.ts), and each `import`. Nothing that the author wrote is removed or reordered.
 */

interface Instrumented {
  wrappings: Wrapping[];
  /** What an ES module must run as it is linked, because a cycle can call its functions before it starts. */
  prelude: string;
}

/** The function that a node is in. */
interface Owner {
  kind: "sync" | "async" | "async generator";
  /** Code that may throw can still run after a `return` here: a `finally`, a disposer or an iterator's `return`. */
  cleansUp?: boolean;
}

/** Starts the name of a function whose own name goes to its tracked form. */
const RAW = "º";
export const ENDS_IN_SEMICOLON = /^(?:(?:Expression|Return|Throw)Statement|VariableDeclaration|PropertyDefinition)$/;
/** `await using`, with any comments between its words. */
const AWAIT_USING = /await(?:\s|\/\*.*?\*\/)*using/y;
const NAMING_OPERATORS = new Set(["=", "||=", "&&=", "??="]);

export function instrument(program: Program, code: string): Instrumented {
  const instrumenter = new Instrumenter(code);
  instrumenter.visit(program, program, { kind: "sync" });
  return { wrappings: instrumenter.wrappings, prelude: program.sourceType === "module" ? tracking(program.body) : "" };
}

class Instrumenter {
  readonly wrappings: Wrapping[] = [];
  readonly #code: string;
  readonly #words: number[];

  constructor(code: string) {
    this.#code = code;
    this.#words = Array.from(code.matchAll(new RegExp(REWRITTEN_WORD, "g")), ({ index }) => index);
  }

  visit(node: Node, parent: Node, owner: Owner): void {
    const nextWord = this.#words[firstFrom(this.#words, node.start)];
    if (owner.kind === "sync" && (nextWord === undefined || nextWord >= node.end)) return;
    // Text that we add at its end could otherwise join a statement to the next line.
    if (ENDS_IN_SEMICOLON.test(node.type) && this.#code[node.end - 1] !== ";" && !isLoopHead(node, parent)) {
      this.#wrap(node, "", ";");
    }
    this.#disposals(node, parent);
    this.#declarations(node);
    this.#expression(node, parent);
    this.#suspension(node, owner);
    const inner = ownerWithin(node, owner);
    if (isFunction(node) && inner.kind === "async") this.#end(node);
    for (const value of Object.values(node)) {
      for (const child of Array.isArray(value) ? value : [value]) if (child?.type) this.visit(child, node, inner);
    }
  }

  /**
   * `await using a = x` becomes `await using h = holder(); const a = x, {} = h.hold(a)`. The holder disposes of the
   * value, so the guest sees the `await` that V8 adds and can keep AsyncLocalStorage's stores across it.
   */
  #disposals(node: Node, parent: Node): void {
    const statement = parent.type === "LabeledStatement" ? undefined : withoutLabels(node);
    if (isAwaitUsing(node) && !isLoopHead(node, parent)) {
      this.#wrap(node, holders(node), "");
      this.#asConstant(node);
    } else if (statement?.type === "ForStatement" && isAwaitUsing(statement.init)) {
      this.#wrap(node, `{${holders(statement.init)}`, "}");
      this.#asConstant(statement.init);
    } else if (statement?.type === "ForOfStatement" && isAwaitUsing(statement.left)) {
      const { left, body } = statement;
      this.#wrap(body, `{${holders(left)}${left.declarations.map(holding)};`, "}");
      this.#asConstant(left);
    }
  }

  /** We can only insert, so `await` and `using` are commented out. The next insertion's marker ends each comment. */
  #asConstant({ start, declarations }: VariableDeclaration): void {
    AWAIT_USING.lastIndex = start;
    const end = start + (AWAIT_USING.exec(this.#code)?.[0].length ?? 0);
    this.#wrap({ start, end: start + "await".length }, "const/*", " ");
    this.#wrap({ start: end - "using".length, end }, "/*", " ");
    for (const declarator of declarations)
      if (declarator.init) this.#wrap(declarator, "", `,{}=${holding(declarator)}`);
  }

  /** A declared function is tracked where its scope begins. */
  #declarations(node: Node): void {
    if (node.type === "SwitchStatement") {
      const statements = tracking(node.cases.flatMap(({ consequent }) => consequent));
      for (const { consequent } of node.cases) this.#prepend(consequent, statements);
    } else if (node.type === "ClassBody") this.#members(node);
    else if (node.type === "BlockStatement" || node.type === "StaticBlock")
      this.#prepend(node.body, tracking(node.body));
    else if (node.type === "Program" && node.sourceType !== "module") this.#prepend(node.body, tracking(node.body));
  }

  #prepend(statements: Node[], text: string): void {
    const first = statements.find((statement) => !("directive" in statement && statement.directive !== undefined));
    if (first && text) this.#wrap(first, `;${text}`, "");
  }

  /** A private method cannot be replaced, so a getter takes its name. */
  #members(body: ClassBody): void {
    const methods = body.body.filter((member) => member.type === "MethodDefinition").filter(({ value }) => value.async);
    if (methods.length === 0) return;
    let added = `static{${ASYNC}.methods(this);${ASYNC}.methods(this.prototype)}`;
    for (const { key, value, static: isStatic } of methods) {
      if (key.type !== "PrivateIdentifier" || value.generator) continue;
      const [name, raw] = [`#${key.name}`, `#${RAW}${key.name}`];
      added += `${isStatic ? "static " : ""}get ${name}(){return ${ASYNC}.named(this.${raw},"${name}")}`;
      // The old name goes into a comment, which the mark of the next insertion ends.
      this.#wrap(key, `${raw}/*`, " ");
    }
    this.#wrap({ start: body.start + 1, end: body.end - 1 }, added, "");
  }

  #expression(node: Node, parent: Node): void {
    if (node.type === "ImportExpression" || (node.type === "MetaProperty" && node.meta.name === "import")) {
      this.#wrap({ start: node.start, end: node.start + 1 }, IMPORTER.replace("import", ""), "");
    } else if (node.type === "CallExpression") this.#directEval(node);
    else if (node.type === "ObjectExpression") {
      const hasAsync = node.properties.some((property) => "value" in property && isAsyncExpression(property.value));
      if (hasAsync) this.#wrap(node, `${ASYNC}.methods(`, ")");
    } else if (isAsyncExpression(node)) this.#function(node, parent);
  }

  #function(node: FunctionNode, parent: Node): void {
    const { id } = node;
    if (id && !node.generator) {
      // The function must find its tracked form under its own name.
      this.#wrap(node, `(${id.name}=>${id.name}=${ASYNC}.named(`, `,"${id.name}"))()`);
      this.#wrap(id, RAW, "");
    } else if (!((parent.type === "Property" || parent.type === "MethodDefinition") && parent.value === node)) {
      // As a property, it gets the name that it would have got from its place.
      const name = nameFrom(parent);
      const key = name === "__proto__" ? `["${name}"]` : literal(name ?? "");
      const label = parent.type === "AssignmentExpression" ? labelOf(parent.left) : "";
      if (name === undefined) this.#wrap(node, `${ASYNC}.track(`, `,${literal(label)})`);
      else this.#wrap(node, `${ASYNC}.track({${key}:`, `}[${literal(name)}])`);
    }
  }

  #directEval(call: CallExpression): void {
    const [code] = call.arguments;
    if (call.callee.type !== "Identifier" || call.callee.name !== "eval" || call.optional || !code) return;
    this.#wrap(call, `${EVAL}.end(${EVAL}.begin(),`, ")");
    if (code.type !== "SpreadElement") this.#call(`${EVAL}.code`, code);
  }

  #suspension(node: Node, { kind, cleansUp }: Owner): void {
    if (node.type === "AwaitExpression") this.#call(`${ASYNC}.awaited`, node.argument);
    else if (node.type === "ForOfStatement" && node.await) this.#iteration(node.right);
    else if (node.type !== "YieldExpression" && node.type !== "ReturnStatement") return;
    else if (kind === "async generator" && node.argument) {
      if ("delegate" in node && node.delegate) this.#iteration(node.argument);
      else this.#call(`${ASYNC}.awaited`, node.argument);
    } else if (kind === "async" && !cleansUp) {
      if (node.argument) this.#call(`${ASYNC}.returned`, node.argument);
      else this.#wrap({ start: node.start, end: node.start + "return".length }, "", `${ASYNC}.returned()`);
    } else if (kind === "async" && node.argument) this.#call(`${ASYNC}.returning`, node.argument);
  }

  /** V8 would quote our call in the error for what is not iterable. */
  #iteration(iterable: Node): void {
    const text = this.#code.slice(iterable.start, iterable.end);
    const name = /^[\w$.]+$/.test(text) ? text : "(intermediate value)";
    this.#wrap(iterable, `${ASYNC}.iterated((`, `),"${name}")`);
  }

  #end({ body }: FunctionNode): void {
    if (body.type !== "BlockStatement") this.#call(`${ASYNC}.returned`, body);
    else if (!body.body.some(isUsing)) this.#wrap({ start: body.start, end: body.end - 1 }, "", `;${ASYNC}.returned()`);
  }

  #call(callee: string, argument: Node): void {
    this.wrappings.push(passedTo(callee, argument));
  }

  #wrap({ start, end }: { start: number; end: number }, before: string, after: string): void {
    this.wrappings.push({ start, end, before, after });
  }
}

/** Statements that track the async functions among `statements`. As declarations, they give `eval` no value. */
function tracking(statements: Node[]): string {
  return statements
    .map((statement) => ("declaration" in statement ? statement.declaration : statement))
    .map((node) => (node?.type === "FunctionDeclaration" && node.async ? node.id?.name : undefined))
    .map((name) => (name ? `var{}=${name}=${ASYNC}.declared(${name});` : ""))
    .join("");
}

function holders({ declarations }: VariableDeclaration): string {
  return `await using ${declarations.map(({ start }) => `${RAW}${start}=${ASYNC}.holder()`)};`;
}

function holding({ start, id }: VariableDeclarator): string {
  return `${RAW}${start}.hold(${"name" in id && id.name})`;
}

function ownerWithin(node: Node, owner: Owner): Owner {
  if (isFunction(node)) return { kind: !node.async ? "sync" : node.generator ? "async generator" : "async" };
  const cleansUp =
    node.type === "ForOfStatement" ||
    (node.type === "TryStatement" && node.finalizer) ||
    (node.type === "ForStatement" && node.init && isUsing(node.init)) ||
    (node.type === "BlockStatement" && node.body.some(isUsing));
  return cleansUp ? { ...owner, cleansUp: true } : owner;
}

/** The name that an anonymous function gets as a child of `parent`. */
function nameFrom(parent: Node): string | undefined {
  const variable = (target: Node): string | undefined => (target.type === "Identifier" ? target.name : undefined);
  switch (parent.type) {
    case "VariableDeclarator":
      return variable(parent.id);
    case "AssignmentPattern":
      return variable(parent.left);
    case "AssignmentExpression":
      return NAMING_OPERATORS.has(parent.operator) ? variable(parent.left) : undefined;
    case "ExportDefaultDeclaration":
      return "default";
    case "PropertyDefinition":
      if (parent.key.type === "PrivateIdentifier") return `#${parent.key.name}`;
      if (parent.key.type === "Literal") return String(parent.key.value);
      return parent.computed ? undefined : variable(parent.key);
    default:
      return undefined;
  }
}

/** What V8 calls a function in a stack, if it is assigned to `target`. It infers nothing through our call. */
function labelOf(target: Node): string {
  if (target.type === "Identifier") return target.name;
  if (target.type !== "MemberExpression") return "";
  const { object, property, computed } = target;
  const written = property.type === "Literal" ? property.value : !computed && "name" in property && property.name;
  const key = typeof written === "string" ? written : "<computed>";
  return [labelOf(object), key === "prototype" ? "" : key].filter(Boolean).join(".");
}

function isFunction(node: Node): node is Node & FunctionNode {
  return "params" in node;
}

function isAsyncExpression(node: Node): node is Node & FunctionNode {
  return isFunction(node) && node.async && node.type !== "FunctionDeclaration";
}

function isUsing(node: Node): boolean {
  return node.type === "VariableDeclaration" && node.kind.endsWith("using");
}

function isAwaitUsing(node: Node | null | undefined): node is VariableDeclaration {
  return node?.type === "VariableDeclaration" && node.kind === "await using";
}

function withoutLabels(node: Node): Node {
  return node.type === "LabeledStatement" ? withoutLabels(node.body) : node;
}

function isLoopHead(node: Node, parent: Node): boolean {
  return parent.type.startsWith("For") && "body" in parent && parent.body !== node;
}
