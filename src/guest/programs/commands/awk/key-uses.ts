import { BUILTINS, type Expression, nodesOf, type Program, type Statement } from "./syntax.ts";

/** Whether the type of a loop's key, or of a variable that it is copied to, could change what the program does. */
export function needsKeyTypes({ rules, functions }: Program): boolean {
  const nodes = [...nodesOf([rules, ...functions.values()])];
  const names = new Set(nodes.flatMap((node) => (node.kind === "forIn" ? [node.key.name] : [])));
  const holds = (name: string) => (part: unknown) =>
    (part as Expression | undefined)?.kind === "variable" && (part as { name: string }).name === name;
  for (const name of names) {
    if (rules.some(({ from, to }) => [from, to].some(holds(name)))) return true;
    for (const node of nodes.filter((each) => Object.values(each).flat().some(holds(name)))) {
      if (node.kind === "assign" && node.place.kind === "variable") names.add(node.place.name);
      else if (!ignoresTypes(node)) return true;
    }
  }
  return false;
}

/** Whether it takes each of its operands as a string or as a number, whichever that is. */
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
      return ["element", "in", "field", "print", "forIn"].includes(node.kind);
  }
}

function printsNoCharacter([format]: Expression[]): boolean {
  return format?.kind === "string" && !/%[^a-z%]*[hljzt]*c/.test(format.text);
}
