import { BUILTINS, type Expression, nodesOf, type Program } from "./syntax.ts";

/** awk does not declare arrays. A variable is one if it is used as one, or given to a parameter that is. */
export function findArrays({ rules, functions }: Program): (scope: string, name: string) => boolean {
  const keyOf = (scope: string, name: string): string =>
    functions.get(scope)?.parameters.includes(name) ? `${scope} ${name}` : name;
  const arrays = new Set(["ARGV", "ENVIRON", "PROCINFO"]);
  const passed: [argument: string, parameter: string][] = [];
  for (const [scope, body] of [["", rules], ...functions] as const) {
    const use = (node: Expression): void => {
      if (node.kind === "variable") arrays.add(keyOf(scope, node.name));
    };
    for (const node of nodesOf(body)) {
      if ("array" in node) use(node.array);
      if (node.kind === "delete") use(node.target);
      if (node.kind !== "call") continue;
      for (const [index, argument] of node.args.entries()) {
        if (BUILTINS[node.name]?.[index]?.toLowerCase() === "a") use(argument);
        const parameter = `${node.name} ${functions.get(node.name)?.parameters[index]}`;
        if (argument.kind === "variable") passed.push([keyOf(scope, argument.name), parameter]);
      }
    }
  }
  for (const array of arrays) for (const [argument, parameter] of passed) if (parameter === array) arrays.add(argument);
  return (scope, name) => arrays.has(keyOf(scope, name));
}
