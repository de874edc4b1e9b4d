import { isObject } from "../../../util/values.ts";
import { WORKFLOW_LIMITS } from "../limits.ts";
import { LOOP_VARIABLE } from "../operations/control.ts";
import { quote, type Report } from "../report.ts";
import type { Operand } from "../validate/operands.ts";
import { nameOf, plain } from "../validate/reader.ts";
import type { Workflow } from "../validate/types.ts";
import { asData, asText } from "../values.ts";
import type { StepNode } from "./types.ts";

/** Counts the links between steps, of which a short document could otherwise make billions. */
export class Links {
  readonly #report: Report;
  #left: number = WORKFLOW_LIMITS.dependencies;

  constructor(report: Report) {
    this.#report = report;
  }

  /** False once there are too many. */
  spend(task: StepNode): boolean {
    if (this.#left-- === 0) {
      const message = `Steps depend on each other in more than ${WORKFLOW_LIMITS.dependencies} ways. Split the workflow.`;
      this.#report.error("E001", task.step.place, message);
    }
    return this.#left >= 0;
  }

  /** Makes `task` wait for each of `earlier`, or whichever steps they run within for each other. */
  order(task: StepNode, earlier: StepNode[], { unlessSameRoot = false } = {}): void {
    for (const root of task.roots) {
      for (const { roots } of earlier) {
        for (const before of roots) {
          if (!this.spend(task)) return;
          if (before !== root || !unlessSameRoot) root.after.add(before);
        }
      }
    }
  }

  /** The task, and all that it stands for if it is a `control.parallel`. */
  withMembers(task: StepNode): StepNode[] {
    const found = new Set([task]);
    for (const { members } of found) {
      for (const member of members) {
        if (!this.spend(task)) return [];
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
  tasks: StepNode[],
  findTask: (name: string) => StepNode | undefined,
  links: Links,
  report: Report,
): void {
  const branches: StepNode["gates"] = [];
  for (const task of tasks) {
    for (const [key, reading] of Object.entries(task.operation.readings ?? {})) {
      const operand = task.step.args.get(key);
      if (!operand || (reading !== "branch" && reading !== "body" && reading !== "member")) continue;
      for (const name of namesIn(fixedValue(operand, workflow))) {
        const cited = findTask(name);
        if (!links.spend(task)) return;
        if (!cited) {
          report.error("E004", task.step.place, `'${key}' names ${quote(name)}, which is no step.`);
          continue;
        }
        task.cited.set(name, cited);
        if (reading === "branch") branches.push({ gate: task, branch: cited });
        else if (reading === "member") task.members.push(cited);
        else task.body = cited;
      }
    }
  }
  for (const gate of branches) for (const task of links.withMembers(gate.branch)) task.gates.push(gate);
  findRoots(tasks, links, report);
  for (const { step, variables, cited, body } of tasks) {
    if (variables.length === 0 || cited.size === 0 || body) continue;
    report.unsupported(step.place, "The steps that this one names would not repeat with the loop. Use workflow.call.");
  }
}

function ownedBy({ body, catches }: StepNode): StepNode[] {
  return [...(body ? [body] : []), ...catches.map(({ fallback }) => fallback)];
}

function findRoots(tasks: StepNode[], links: Links, report: Report): void {
  const owned = new Set(tasks.flatMap(ownedBy));
  function adopt(root: StepNode, task: StepNode, owners: StepNode[], variables: string[]): void {
    if (report.broken || !links.spend(task)) return;
    if (owners.includes(task)) {
      const circle = [...owners.slice(owners.indexOf(task)), task].map(({ step }) => step.rid).join(" -> ");
      report.error("E101", task.step.place, `Fallbacks or loop bodies form a cycle: ${circle}.`);
    } else if (owners.length > WORKFLOW_LIMITS.nesting) {
      report.error("E001", task.step.place, `Fallbacks and loop bodies nest at most ${WORKFLOW_LIMITS.nesting} deep.`);
    } else {
      if (task.roots.at(-1) !== root) {
        root.family.push(task);
        task.roots.push(root);
      }
      task.variables = variables;
      const named = task.step.args.get("as");
      const inner = [...variables, named ? asText(plain(named)) : LOOP_VARIABLE];
      for (const next of ownedBy(task)) adopt(root, next, [...owners, task], next === task.body ? inner : variables);
    }
  }
  for (const task of tasks) if (!owned.has(task)) adopt(task, task, [], []);
  // What no root reaches runs only within itself.
  for (const task of tasks) if (task.roots.length === 0) adopt(task, task, [], []);
}
