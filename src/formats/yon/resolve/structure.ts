import { isObject } from "../../../util/values.ts";
import { WORKFLOW_LIMITS } from "../limits.ts";
import { LOOP_VARIABLE } from "../operations/control.ts";
import { quote, type Report } from "../report.ts";
import type { Operand } from "../validate/operands.ts";
import { nameOf, plain } from "../validate/reader.ts";
import type { Workflow } from "../validate/types.ts";
import { asData, asText } from "../values.ts";
import type { StepNode } from "./types.ts";

/** Counts the dependencies between steps, of which a short document could otherwise make billions. */
export class Dependencies {
  readonly #report: Report;
  #left: number = WORKFLOW_LIMITS.dependencies;

  constructor(report: Report) {
    this.#report = report;
  }

  /** False once there are too many. */
  spend(node: StepNode): boolean {
    if (this.#left-- === 0) {
      const message = `Steps depend on each other in more than ${WORKFLOW_LIMITS.dependencies} ways. Split the workflow.`;
      this.#report.error("E001", node.step.place, message);
    }
    return this.#left >= 0;
  }

  /** Makes `node` wait for each of `earlier`. A fallback or a loop's body is replaced by its roots. */
  order(node: StepNode, earlier: StepNode[], { unlessSameRoot = false } = {}): void {
    for (const root of node.roots) {
      for (const { roots } of earlier) {
        for (const before of roots) {
          if (!this.spend(node)) return;
          if (before !== root || !unlessSameRoot) root.after.add(before);
        }
      }
    }
  }

  /** The step, and all that it stands for if it is a `control.parallel`. */
  withMembers(node: StepNode): StepNode[] {
    const found = new Set([node]);
    for (const { members } of found) {
      for (const member of members) {
        if (!this.spend(node)) return [];
        found.add(member);
      }
    }
    return [...found];
  }
}

/** An argument that must be known before the run, as data: written in place, or held by a block, @CFG or @MAP. */
export function fixedValue(operand: Operand, { constants }: Workflow): unknown {
  const constant = operand.kind === "word" && /^(?:ref|block|cfg):/.test(operand.text);
  return (constant ? constants.read(nameOf(operand.text)) : undefined) ?? plain(operand);
}

/** Names, as a list, a map's values, JSON text or text with commas. */
export function namesIn(value: unknown): string[] {
  const data = asData(value);
  if (isObject(data)) return Object.values(data).map(asText);
  return asText(value).match(/[^\s,[\]]+/g) ?? [];
}

/** Works out which steps choose, join or run which others. */
export function linkControl(
  workflow: Workflow,
  nodes: StepNode[],
  findNode: (name: string) => StepNode | undefined,
  dependencies: Dependencies,
  report: Report,
): void {
  const branches: StepNode["branches"] = [];
  for (const node of nodes) {
    for (const [key, reading] of Object.entries(node.operation.readings ?? {})) {
      const operand = node.step.args.get(key);
      if ((reading === "member" || reading === "references") && node.step.timeoutMs !== undefined) {
        const message =
          "This step starts once those that it names are done, so its timeout_ms bounds nothing. Put it on them.";
        report.unsupported(node.step.place, message);
      }
      if (!operand || (reading !== "branch" && reading !== "body" && reading !== "member")) continue;
      for (const name of namesIn(fixedValue(operand, workflow))) {
        const cited = findNode(name);
        if (!dependencies.spend(node)) return;
        if (!cited) {
          report.error("E004", node.step.place, `'${key}' names ${quote(name)}, which is no step.`);
          continue;
        }
        node.cited.set(name, cited);
        if (reading === "branch") branches.push({ chooser: node, branch: cited });
        else if (reading === "member") node.members.push(cited);
        else node.body = cited;
      }
    }
  }
  for (const each of branches) for (const node of dependencies.withMembers(each.branch)) node.branches.push(each);
  findRoots(nodes, dependencies, report);
  for (const { step, variables, cited, body } of nodes) {
    if (variables.length === 0 || cited.size === 0 || body) continue;
    report.unsupported(step.place, "The steps that this one names would not repeat with the loop. Use workflow.call.");
  }
}

function ownedBy({ body, catches }: StepNode): StepNode[] {
  return [...(body ? [body] : []), ...catches.map(({ fallback }) => fallback)];
}

function findRoots(nodes: StepNode[], dependencies: Dependencies, report: Report): void {
  const owned = new Set(nodes.flatMap(ownedBy));
  function adopt(root: StepNode, node: StepNode, owners: StepNode[], variables: string[]): void {
    if (report.broken || !dependencies.spend(node)) return;
    if (owners.includes(node)) {
      const circle = [...owners.slice(owners.indexOf(node)), node].map(({ step }) => step.rid).join(" -> ");
      report.error("E101", node.step.place, `Fallbacks or loop bodies form a cycle: ${circle}.`);
    } else if (owners.length > WORKFLOW_LIMITS.nesting) {
      report.error("E001", node.step.place, `Fallbacks and loop bodies nest at most ${WORKFLOW_LIMITS.nesting} deep.`);
    } else {
      if (node.roots.at(-1) !== root) {
        root.family.push(node);
        node.roots.push(root);
      }
      node.variables = variables;
      const named = node.step.args.get("as");
      const inner = [...variables, named ? asText(plain(named)) : LOOP_VARIABLE];
      for (const next of ownedBy(node)) adopt(root, next, [...owners, node], next === node.body ? inner : variables);
    }
  }
  for (const node of nodes) if (!owned.has(node)) adopt(node, node, [], []);
  // A step that no root reaches belongs to a cycle of fallbacks or loop bodies, which this reports.
  for (const node of nodes) if (node.roots.length === 0) adopt(node, node, [], []);
}
