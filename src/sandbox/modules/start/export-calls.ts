import type { AnyNode as Node } from "acorn";
import { type Call, hasBody, isCall, keyOf, type Script } from "./script.ts";

/** These take a function without calling it. */
const ONLY_TAKES = /^(?:Object\.(?!groupBy)|console\.)/;

/** Whether the call that gets `argument` leaves `passed`, a function in that argument, uncalled. */
type OnlyKeeps = (argument: Node, passed: Node) => boolean;

export interface DefaultExport {
  /** All that it may be. */
  values: Node[];
  /** The functions that are passed to make it, as `main` is in `export default retry(cached(main))`. */
  wrapped: Node[];
  /** The calls that make it, among other nodes. */
  makers: Set<Node>;
  /** Goes from `values` to whatever calls one or passes it as a callback, and so on up to the top level. */
  isCalled(values: Node[], onlyKeeps: OnlyKeeps): boolean;
}

/** The expressions that a script gives as its default export, if that may be a function. */
function exportsOf({ nodes }: Script): Node[] {
  // Beside an `export default`, any `module.exports` is that of a bundled package.
  const declared = nodes.flatMap(exportedBy);
  const given = declared.length > 0 ? declared : nodes.flatMap(assignedToExports);
  return given.filter(({ type }) => type !== "ObjectExpression");
}

export function defaultExportOf(script: Script): DefaultExport | undefined {
  const given = exportsOf(script);
  const values = given.flatMap((node) => script.meaningsOf(node));
  // What makes the export, such as `withRetry(main)`, only keeps the functions that it is given.
  const makers = new Set([...given, ...values]);
  const passed = new Set<Node>();
  for (const maker of makers) {
    for (const argument of maker.type === "CallExpression" ? maker.arguments : []) {
      for (const value of [argument, ...script.meaningsOf(argument)]) if (isCall(value)) makers.add(value);
      for (const value of script.meaningsOf(argument)) passed.add(value);
    }
  }
  if (values.length + passed.size === 0) return undefined;
  const uses = usesOfValues(script, makers);
  // A value that is not defined here, such as an import, counts as a function only if the script calls it.
  const wrapped = [...passed].filter((value) => "params" in value || (!hasBody(value) && uses.has(value)));

  const isCalled = (called: Node[], onlyKeeps: OnlyKeeps): boolean => {
    const callsOf = (value: Node): Call[] =>
      (uses.get(value) ?? []).flatMap(([call, use]) => (use === call.callee || !onlyKeeps(use, value) ? call : []));
    return reachesTopLevel(script, new Set(called.flatMap(callsOf)), callsOf);
  };
  return { values, wrapped, makers, isCalled };
}

/** `calls` grows as it is read: a call of any function around one of them leads to the export too. */
function reachesTopLevel(script: Script, calls: Set<Call>, callsOf: (value: Node) => Call[]): boolean {
  const climbed = new Set<Node>();
  for (const call of calls) {
    if (script.topLevelCalls.has(call)) return true;
    for (let node: Node | undefined = call; node && !climbed.has(node); node = script.parentOf(node)) {
      climbed.add(node);
      if (hasBody(node)) for (const outer of callsOf(node)) calls.add(outer);
    }
  }
  return false;
}

/** For each value, the calls whose callee may give it. For a function, also those with an argument that may hold it. */
function usesOfValues(script: Script, wrappers: Set<Node>): Map<Node, [call: Call, use: Node][]> {
  const uses = new Map<Node, [Call, Node][]>();
  const add = (call: Call, use: Node, values: Node[]): void => {
    for (const value of values) if (!uses.get(value)?.push([call, use])) uses.set(value, [[call, use]]);
  };
  for (const call of script.nodes.filter(isCall)) {
    add(call, call.callee, script.meaningsOf(call.callee));
    if (wrappers.has(call) || ONLY_TAKES.test(script.pathOf(call.callee))) continue;
    for (const argument of call.arguments) {
      const passed = script.meaningsOf(argument);
      add(call, argument, passed.concat(passed.flatMap((value) => script.membersOf(value, ""))).filter(hasBody));
    }
  }
  return uses;
}

/** The expression, if any, that a node makes the default export. */
function exportedBy(node: Node): Node[] {
  if (node.type === "ExportSpecifier") return keyOf(node) === "default" ? [node.local] : [];
  if (node.type === "ExportDefaultDeclaration") {
    return [("id" in node.declaration && node.declaration.id) || (node.declaration as Node)];
  }
  return [];
}

/** The same in CommonJS. */
function assignedToExports(node: Node): Node[] {
  if (node.type !== "AssignmentExpression" || node.left.type !== "MemberExpression") return [];
  const target = keyOf(node.left) === "default" ? node.left.object : node.left;
  return (target.type === "Identifier" ? target.name : keyOf(target)) === "exports" ? [node.right] : [];
}
