import { CALL } from "../operations/control.ts";
import { findOperation, type OwnFunctions } from "../operations/index.ts";
import type { Report } from "../report.ts";
import type { Check, Step, Workflow } from "../validate/types.ts";
import { bindArguments } from "./arguments.ts";
import { Names } from "./names.ts";
import { sequence } from "./order.ts";
import { Dependencies, linkControl } from "./structure.ts";
import { type Graph, producersOf, type StepNode, sourcesOf } from "./types.ts";

/** Phase 3: finds each step's operation and what each name means, and from that, which steps wait for which. */
export function resolve(workflow: Workflow, functions: OwnFunctions, report: Report): Graph {
  const byStep = createNodes(workflow, functions, report);
  const nodes = [...byStep.values()];
  const findNode = (name: string): StepNode | undefined => byStep.get(workflow.findStep(name));
  const dependencies = new Dependencies(report);
  linkControl(workflow, nodes, findNode, dependencies, report);

  const names = new Names(workflow, nodes, findNode, report);
  const targeting = Map.groupBy(workflow.checks, ({ target }) => target);
  const following = Map.groupBy(targeting.get(undefined) ?? [], ({ follows }) => follows);
  const guards: Graph["guards"] = [];
  const addGuard = (check: Check, target?: StepNode): void => {
    const test = names.assertionOf(check.assertion, check.place, target?.variables);
    const producers = producersOf([test]);
    if (target && !producers.includes(target)) {
      for (const node of dependencies.withMembers(target)) {
        node.guards.push({ check, test });
        dependencies.order(node, producers);
      }
      return;
    }
    // SKIP skips the steps below it, so it waits for the one above. ABORT and WARN are tested as early as possible.
    const written = check.fail === "SKIP" && !target ? byStep.get(check.follows) : undefined;
    guards.push({ check, test, after: [...producers, ...(written ? [written] : [])] });
  };

  for (const check of following.get(undefined) ?? []) addGuard(check);
  for (const node of nodes) {
    bindArguments(node, { workflow, names, report });
    for (const check of targeting.get(node.step) ?? []) addGuard(check, node);
    dependencies.order(node, producersOf(sourcesOf(node)));
    dependencies.order(node, [...node.members, ...node.branches.map(({ chooser }) => chooser)]);
    dependencies.order(node, names.pass(node), { unlessSameRoot: true });
    node.yields = node.step.yields.map(({ value, progress }) => ({ source: names.sourceOf(value, node), progress }));
    for (const check of following.get(node.step) ?? []) addGuard(check);
  }

  const roots = nodes.filter(({ family }) => family.length > 0);
  return { workflow, nodes, order: sequence(roots, report), guards, outputs: outputsOf(workflow, names, report) };
}

function createNodes(workflow: Workflow, functions: OwnFunctions, report: Report): Map<Step | undefined, StepNode> {
  const operations = new Map<string, StepNode["operation"]>();
  const nodes = new Map<Step | undefined, StepNode>();
  if (workflow.steps.length === 0) report.markForeign();
  for (const [rank, step] of workflow.steps.entries()) {
    const isCall = step.op.startsWith("ref:");
    if (isCall) step.args.set("ref", { kind: "word", text: step.op });
    const operation = isCall ? CALL : (operations.get(step.op) ?? findOperation(step.op, functions));
    if (operation.missing && !operations.has(step.op)) {
      report.warn(
        step.place,
        `${operation.missing.message} The workflow cannot run without it.`,
        operation.missing.code,
      );
      report.markForeign();
    }
    operations.set(step.op, operation);
    const sources = { args: new Map(), inputs: [], uses: [], loads: [], yields: [], guards: [], variables: [] };
    const relations = { cited: new Map(), branches: [], members: [], catches: [], roots: [], family: [] };
    nodes.set(step, { step, rank, operation, ...sources, ...relations, after: new Set() });
  }
  for (const node of nodes.values()) {
    node.catches = node.step.catches.map(({ on, fallback }) => ({ on, fallback: nodes.get(fallback) as StepNode }));
  }
  return nodes;
}

function outputsOf(workflow: Workflow, names: Names, report: Report): Graph["outputs"] {
  if (workflow.outputs.length === 0) {
    return Array.from(names.final, ([name, binding]) => ({ name, source: { kind: "result", binding, path: [] } }));
  }
  return workflow.outputs.map((port) => {
    const source = names.find(`ref:${port.name}`) ?? names.find(`ref:${port.rid ?? port.name}`);
    if (!source) report.warn(port.place, `No step's out has the name of this output.`);
    return { name: port.name, source, port };
  });
}
