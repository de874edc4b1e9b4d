import type { AnyNode as Node, Program } from "acorn";
import { marked } from "../../protocol/insertions.ts";
import { GIVEN } from "../../protocol/vm-calls.ts";
import { applyEdits, type Edit, literal, type Rewritten, unmoved } from "../modules/positions.ts";
import { boundNames } from "../modules/variables.ts";

/**
 * Under `eval`, a script's declarations would be its own. So each `var` becomes an assignment, each function gives up
 * its name, and a first statement declares them all as globals.
 */
export function shareDeclarations(program: Program, code: string, isEval: boolean): Rewritten {
  const isStrict = program.body.some((node) => "directive" in node && node.directive === "use strict");
  const edits: Edit[] = [];
  const insert = (at: number, text: string): unknown => edits.push({ start: at, end: at, text });

  const variables = program.body.flatMap((statement) => freeVariables(statement, program, code, edits));
  const functions = program.body
    .filter((node) => node.type === "FunctionDeclaration")
    .map(({ id }, index) => {
      insert(id.start, marked(`º${index}`));
      return { name: id.name, local: `º${index}${id.name}` };
    });
  const lexicals = isEval ? [] : program.body.filter(isLexical).flatMap(boundNames);
  if ((isEval && isStrict) || edits.length + lexicals.length === 0) return { code, origin: unmoved };

  const pairs = functions.map(({ name, local }) => `[${literal(name)},${local}]`);
  const accessors = lexicals.map((name) => `get ${name}(){return ${name}},set ${name}(º){${name}=º}`);
  // Shadowed by a `let`, a block's function is no variable of the evaluator's, which would slow each global's lookup.
  const shadows = functions.map(({ local }) => `let ${local};`).join("");
  const first = `${isStrict ? '"use strict";' : ""}${shadows}{${GIVEN}(${literal(variables)},[${pairs}],{${accessors}});`;
  const rewritten = applyEdits(code, [{ start: 0, end: 0, text: first }, ...edits]);
  return { ...rewritten, code: `${rewritten.code}\n}` };
}

function isLexical(node: Node): boolean {
  return node.type === "ClassDeclaration" || (node.type === "VariableDeclaration" && node.kind !== "var");
}

/** Makes each `var` in a statement declare nothing, and gives their names. */
function freeVariables(node: Node, parent: Node, code: string, edits: Edit[]): string[] {
  if (node.type !== "VariableDeclaration") {
    if (!/(?:Statement|Case|Clause)$/.test(node.type)) return [];
    const children = Object.values(node).flat();
    return children.flatMap((child) => (child?.type ? freeVariables(child, node, code, edits) : []));
  }
  if (node.kind !== "var") return [];
  const keyword = { start: node.start, end: node.start + "var".length };
  const end = node.declarations.at(-1)?.end as number;
  const isEnded = code[node.end - 1] === ";" || ("init" in parent && parent.init === node);
  if ("left" in parent && parent.left === node) edits.push({ ...keyword, text: "" });
  // It is still a declaration, which has no value to be the script's.
  else edits.push({ ...keyword, text: "var{}=[" }, { start: end, end, text: isEnded ? "]" : "];" });
  return boundNames(node);
}
