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
  if (!isStrict) variables.push(...blockFunctions(program, [], edits));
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

/** The children of a node that may hold statements of the same function. */
function statementsIn(node: Node): Node[] {
  if (!/(?:Program|Statement|Case|Clause)$/.test(node.type)) return [];
  return Object.values(node)
    .flat()
    .filter((child) => child?.type);
}

/**
 * Sloppy code copies a block's function to a global as it passes the declaration, unless a `let` or the like around it
 * has `taken` the name. Makes it do so, and gives the names.
 */
function blockFunctions(node: Node, taken: string[], edits: Edit[]): string[] {
  const insert = (at: number, text: string): unknown => edits.push({ start: at, end: at, text });
  const children = statementsIn(node);
  const own = node.type === "SwitchStatement" ? node.cases.flatMap(({ consequent }) => consequent) : children;
  const isBlock = node.type === "BlockStatement" || node.type === "SwitchStatement";
  const declared = isBlock ? own.filter((child) => child.type === "FunctionDeclaration") : [];
  const copied = declared.filter(({ async, generator, id }) => !async && !generator && !taken.includes(id?.name ?? ""));
  const names = [...new Set(copied.flatMap(boundNames))];
  // The `let` stops V8's own copy, which would be a variable of the evaluator's and hide the global.
  if (names.length > 0) insert(node.start, `{let ${names};`);
  for (const { id, end } of copied) insert(end, `this.${id?.name}=${id?.name};`);
  // A `catch` takes its names only if it has a pattern.
  const caught = node.type === "CatchClause" && node.param?.type !== "Identifier" ? node.param : undefined;
  const inner = [...taken, ...[...own.filter(isLexical), ...declared, caught].flatMap(boundNames)];
  const nested = children.flatMap((child) => blockFunctions(child, inner, edits));
  if (names.length > 0) insert(node.end, "}");
  return [...names, ...nested];
}

/** Makes each `var` in a statement declare nothing, and gives their names. */
function freeVariables(node: Node, parent: Node, code: string, edits: Edit[]): string[] {
  if (node.type !== "VariableDeclaration") {
    return statementsIn(node).flatMap((child) => freeVariables(child, node, code, edits));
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
