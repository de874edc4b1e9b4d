import { isDeniedByPolicy } from "../../gate/derived.ts";
import type { Policy } from "../../gate/index.ts";
import type { Source } from "../../host/source.ts";
import { misuse } from "../../protocol/errors.ts";
import type { Finding } from "../../protocol/findings.ts";
import type { Core } from "../../run/core.ts";
import type { RunOptions } from "../../run/types.ts";
import { isRecord } from "../../util/values.ts";
import { compile, graphOf, isPolicy } from "./compile.ts";
import { execute, type WorkflowResult } from "./execute/index.ts";
import { actorOf } from "./execute/run.ts";
import { parse } from "./parse/index.ts";
import { placeOf } from "./parse/tree.ts";
import { type PlannedStep, plan } from "./plan/index.ts";
import { linkFinder } from "./plan/links.ts";
import { compilePolicy } from "./policy/compile.ts";
import { Permissions } from "./policy/permissions.ts";
import { type Location, Report } from "./report.ts";

export type { PlannedStep, WorkflowResult };

interface WorkflowCheck {
  findings: Finding[];
  stages?: PlannedStep[][];
  /** The stages, as lines for a terminal. */
  summary?: string[];
}

/** All five phases. An invalid document throws; a refusal or a failed step is a result, with no plan. */
export async function runWorkflow(core: Core, source: Source, options: RunOptions): Promise<WorkflowResult> {
  const { input = {}, workbench } = options;
  if (workbench) {
    misuse("A workflow has a workbench of its own, so that a failure leaves nothing.");
  }
  if (!isRecord(input)) misuse("A workflow's input is an object of values by name.");
  return execute(core, compile(source, core.functions.own), input, options);
}

/** The four phases that have no effects. A step that a given policy would deny is a warning. */
export async function checkWorkflow(core: Core, { text }: Source): Promise<WorkflowCheck> {
  const report = new Report();
  const tree = parse(text, report);
  if (tree && isPolicy(tree)) compilePolicy(tree, report);
  const graph = tree && !isPolicy(tree) ? graphOf(tree, core.functions.own, report) : undefined;
  if (!graph) return { findings: report.findings };

  const permissions = new Permissions(core, actorOf(graph.workflow)).narrowed(graph.workflow.restrictions);
  const { stages } = plan(graph, { permissions, isLinked: linkFinder(core.workspace) });
  const places = new Map(graph.nodes.map(({ step }) => [step.rid, step.place]));
  for (const { rid, class: kind, verdict, reason = "" } of stages.flat()) {
    if (kind !== null && isDeniedByPolicy(core.gate, verdict)) report.warn(places.get(rid) as Location, reason, "E003");
  }
  return { findings: report.findings, stages, summary: stages.flatMap(describeStage) };
}

/** What `createGate` takes, from a `kind=policy` document. */
export function parseYonPolicy(text: string): Policy {
  const report = new Report();
  const tree = parse(text, report);
  if (tree && !isPolicy(tree)) report.error("E001", placeOf(tree.header, "kind"), "A policy needs kind=policy.");
  const policy = tree && !report.broken ? compilePolicy(tree, report) : {};
  report.throwIfInvalid("The policy is invalid.");
  return policy;
}

function describeStage(steps: PlannedStep[], index: number): string[] {
  const lines = steps.map(({ rid, op, class: kind, verdict, reason, within }) => {
    const notes = `${within ? ` (within ${within})` : ""}${reason ? `: ${reason}` : ""}`;
    return `  ${(kind ?? "?").padEnd(4)}  ${verdict.padEnd(6)}  ${rid}  ${op}${notes}`;
  });
  return [`Stage ${index + 1}`, ...lines];
}
