import type { CallExpression, AnyNode as Node } from "acorn";
import { Effort } from "./effort.ts";
import { keyOf, type Script } from "./script.ts";

type FunctionNode = Extract<Node, { params: unknown }>;

/** Their results call what they were given. They themselves do not. */
const WRAPS = /^(?:util\.(?:promisify|callbackify|deprecate)|Object\.freeze)$/;
const COLLECTIONS = new Set(["Map", "Set", "WeakMap", "WeakSet"]);
const STORES = new Set(["add", "has", "push", "set", "unshift"]);
/** A value goes no further than these. */
const DEAD_ENDS = /^(?:Export\w+|(?:Expression|If)Statement|(?:Unary|Binary)Expression|TemplateLiteral)$/;
/** And these may give it, or hold it. */
const CARRIERS = /^(?:Property|(?:Array|Chain|Conditional|Logical|Member|Object|Sequence)Expression)$/;
const LITERALS = /Function|Object|Array/;
const MAX_DEPTH = 200;

/**
 * Proves that a script never calls a value, by following it to each place where it can go. Whatever cannot be followed,
 * such as a package's function, may call it.
 */
export class NeverCalled {
  readonly #script: Script;
  readonly #wraps: (call: CallExpression) => boolean;
  readonly #effort: Effort;
  /** The identifiers that reach a function's arguments without its parameters. */
  readonly #backDoors: Node[];
  /** Each `exports` and `module.exports`. */
  readonly #exports: Node[];
  /** The steps of the proof that are under way. To meet one again shows no new way to a call. */
  readonly #open: [Node, CallExpression[]][] = [];

  /** `wraps` names further calls that are taken to act as `util.promisify` does. */
  constructor(script: Script, wraps: (call: CallExpression) => boolean = () => false) {
    const { nodes } = script;
    this.#script = script;
    this.#wraps = (call) => WRAPS.test(script.pathOf(call.callee)) || wraps(call);
    this.#effort = new Effort(nodes.length);
    this.#backDoors = nodes.filter((node) => node.type === "Identifier" && /^(?:arguments|eval)$/.test(node.name));
    this.#exports = nodes.filter((node) => /^(?:module\.)?exports$/.test(script.pathOf(node)));
  }

  holdsFor(value: Node): boolean {
    return this.#isUncalled(value, []);
  }

  /** `calls` are those whose parameters the value came through, the innermost first. */
  #isUncalled(node: Node, calls: CallExpression[]): boolean {
    const parent = this.#script.parentOf(node);
    return parent !== undefined && this.#proves(node, calls, () => this.#isUncalledIn(parent, node, calls));
  }

  #proves(node: Node, calls: CallExpression[], step: () => boolean): boolean {
    if (this.#open.length > MAX_DEPTH || !this.#effort.spend(1 + this.#open.length)) return false;
    const isSame = (others: CallExpression[]): boolean =>
      others.length === calls.length && others.every((call, at) => call === calls[at]);
    if (this.#open.some(([open, through]) => open === node && isSame(through))) return true;
    this.#open.push([node, calls]);
    const isUncalled = step();
    this.#open.pop();
    return isUncalled;
  }

  #isUncalledIn(parent: Node, node: Node, calls: CallExpression[]): boolean {
    if (node.type === "FunctionDeclaration") {
      return node.id ? this.#variableIsUncalled(node.id, calls) : parent.type === "ExportDefaultDeclaration";
    }
    if (DEAD_ENDS.test(parent.type) && this.#script.parentOf(parent)?.type !== "TaggedTemplateExpression") return true;
    // To read or assign a property calls its accessor.
    if (parent.type === "Property" && parent.kind !== "init") return false;
    const readsName = parent.type === "MemberExpression" && keyOf(parent) === "name";
    if (readsName && "params" in (this.#constantOf(node) ?? {})) return true;
    if (CARRIERS.test(parent.type)) return this.#isUncalled(parent, calls);
    if (parent.type === "VariableDeclarator") return this.#variableIsUncalled(parent.id, calls);
    if (parent.type === "AssignmentExpression") {
      if (parent.left !== node) return this.#isUncalledOnceAssigned(parent, calls);
      return parent.operator === "=" || this.#isUncalled(parent, calls);
    }
    if (parent.type === "CallExpression") return this.#isUncalledOncePassed(node, parent, calls);
    const isReturned = parent.type === "ReturnStatement" || parent.type === "ArrowFunctionExpression";
    const [call, ...outer] = calls;
    return isReturned && !!call && this.#calleeOf(call) === this.#functionAround(node) && this.#isUncalled(call, outer);
  }

  /** Whether each read of a variable leads to no call, or is in a function that never runs. */
  #variableIsUncalled(name: Node, through: CallExpression[]): boolean {
    const variable = this.#script.variableOf(name);
    const declared = variable?.defs[0]?.name;
    if (!declared) return false;
    // A variable outside the function outlives the call, so another call may return it.
    const callee = through[0] && this.#calleeOf(through[0]);
    const calls = callee && holds(callee, declared) ? through : [];
    const isUncalled = (read: Node): boolean => {
      const around = this.#outermostWithout(read, declared);
      return this.#isUncalled(read, calls) || (around !== undefined && this.#isUncalled(around, calls));
    };
    this.#effort.spend(variable.references.length);
    return this.#proves(declared, calls, () =>
      variable.references.every((reference) => !reference.isRead() || isUncalled(reference.identifier)),
    );
  }

  #isUncalledOnceAssigned(assignment: Node & { left: Node }, calls: CallExpression[]): boolean {
    const { left } = assignment;
    if (!this.#isUncalled(assignment, calls)) return false;
    if (left.type !== "MemberExpression") return this.#variableIsUncalled(left, calls);
    this.#effort.spend(this.#exports.length);
    if (this.#exports.includes(left) || this.#exports.includes(left.object)) {
      return this.#exports.every((use) => this.#isUncalled(use, []));
    }
    return LITERALS.test(this.#constantOf(left.object)?.type ?? "") && this.#variableIsUncalled(left.object, calls);
  }

  #isUncalledOncePassed(node: Node, call: CallExpression, calls: CallExpression[]): boolean {
    const { callee } = call;
    const args: Node[] = call.arguments;
    this.#effort.spend(args.length);
    if (callee.type === "MemberExpression" && STORES.has(keyOf(callee))) {
      const owner = this.#constantOf(callee.object);
      const isCollection =
        owner?.type === "ArrayExpression" ||
        (owner?.type === "NewExpression" && COLLECTIONS.has(this.#script.pathOf(owner.callee)));
      return isCollection && this.#variableIsUncalled(callee.object, calls) && this.#isUncalled(call, calls);
    }
    if (node === callee || args.some(({ type }) => type === "SpreadElement")) return false;
    if (this.#wraps(call)) return this.#isUncalled(call, calls);
    const parameter = this.#calleeOf(call)?.params[args.indexOf(node)];
    // A recursive call stands for all the deeper ones.
    const through = calls.includes(call) ? calls.slice(calls.indexOf(call)) : [call, ...calls];
    return parameter?.type === "Identifier" && this.#variableIsUncalled(parameter, through);
  }

  /** The script's own function that a call runs, if only its parameters can reach its arguments. */
  #calleeOf({ callee }: CallExpression): FunctionNode | undefined {
    const value = this.#constantOf(callee);
    this.#effort.spend(this.#backDoors.length);
    return value && "params" in value && !this.#backDoors.some((door) => holds(value, door)) ? value : undefined;
  }

  /** What a variable is declared with, unless it is ever given another value. */
  #constantOf(name: Node): Node | undefined {
    const { defs = [], references = [] } = this.#script.variableOf(name) ?? {};
    this.#effort.spend(references.length);
    const declaration = defs.length === 1 ? defs[0] : undefined;
    if (!declaration || references.some((reference) => reference.isWrite() && !reference.init)) return undefined;
    const { type, node } = declaration;
    if (type === "FunctionName") return node;
    return node.type === "VariableDeclarator" && node.id === declaration.name ? (node.init ?? undefined) : undefined;
  }

  /** The largest function that holds `node`, and holds `declared` at most as its own name. */
  #outermostWithout(node: Node, declared: Node): Node | undefined {
    let found: Node | undefined;
    for (let around = this.#functionAround(node); around; around = this.#functionAround(around)) {
      if (holds(around, declared) && around.id !== declared) break;
      found = around;
    }
    return found;
  }

  #functionAround(node: Node): FunctionNode | undefined {
    let around = this.#script.parentOf(node);
    for (; around && !("params" in around); around = this.#script.parentOf(around)) this.#effort.spend(1);
    return around;
  }
}

function holds(outer: Node, inner: Node): boolean {
  return outer.start <= inner.start && inner.end <= outer.end;
}
