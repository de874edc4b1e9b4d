import { BUILTINS, type Expression, nodesOf, type Program, type Statement } from "./syntax.ts";

/** Whether the type of a loop's key, or of a variable that it is copied to, could change what the program does. */
export function needsKeyTypes({ rules, functions }: Program): boolean {
  const nodes = [...nodesOf([rules, ...functions.values()])];
  const names = new Set(nodes.flatMap((node) => (node.kind === "forIn" ? [node.key.name] : [])));
  for (const name of names) {
    const holdsKey = (part: unknown): boolean => variableOf(part as Expression | undefined) === name;
    if (rules.some(({ from, to }) => [from, to].some(holdsKey))) return true;
    for (const node of nodes.filter((each) => Object.values(each).flat().some(holdsKey))) {
      if (node.kind === "assign" && node.place.kind === "variable") names.add(node.place.name);
      else if (!ignoresTypes(node)) return true;
    }
  }
  return false;
}

/** The variable whose value the expression gives: `a` for both `a` and `a = b`. */
function variableOf(node: Expression | undefined): string | undefined {
  if (node?.kind === "assign" && node.operator === "") return variableOf(node.place);
  return node?.kind === "variable" ? node.name : undefined;
}

/** Whether the node does the same with a numeric operand as with the string of its digits. */
function ignoresTypes(node: Expression | Statement): boolean {
  switch (node.kind) {
    case "binary":
      return !/[<=>&|]/.test(node.operator);
    case "assign":
      return node.operator !== "";
    case "printf":
      return printsNoCharacter(node.args);
    case "call":
      if (node.name === "sprintf") return printsNoCharacter(node.args);
      return node.name in BUILTINS && node.name !== "typeof" && node.name !== "strtonum";
    default:
      return ["expression", "element", "in", "field", "print", "forIn"].includes(node.kind);
  }
}

function printsNoCharacter([format]: Expression[]): boolean {
  return format?.kind === "string" && !/%[^a-z%]*[hljzt]*c/.test(format.text);
}
