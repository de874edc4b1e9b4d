import type { Source } from "../../host/source.ts";
import { misuse, SafeworldError } from "../../protocol/errors.ts";
import type { OwnFunctions } from "./operations/index.ts";
import { parse } from "./parse/index.ts";
import { type Tree, textOf } from "./parse/tree.ts";
import { Report } from "./report.ts";
import { resolve } from "./resolve/index.ts";
import type { Graph } from "./resolve/types.ts";
import { validate } from "./validate/index.ts";

export function isPolicy({ header }: Tree): boolean {
  return textOf(header, "kind")?.toLowerCase() === "policy";
}

/** Validates and resolves. Undefined if either finds the document unsound. */
export function graphOf(tree: Tree, functions: OwnFunctions, report: Report): Graph | undefined {
  const workflow = validate(tree, report);
  const graph = report.broken ? undefined : resolve(workflow, functions, report);
  return report.broken ? undefined : graph;
}

/** The first three phases, for a document that is to be run. Throws if it is invalid. */
export function compile({ path, text }: Source, functions: OwnFunctions): Graph {
  const report = new Report();
  const tree = parse(text, report);
  if (tree && isPolicy(tree)) misuse(`${path} is a policy. Pass it with --policy.`);
  const graph = tree && graphOf(tree, functions, report);
  report.throwIfInvalid(`${path} is not a workflow that can be run.`);
  if (!graph?.nodes.length) throw new SafeworldError("E001", `${path} has no @STEP, so there is nothing to run.`);
  return graph;
}
