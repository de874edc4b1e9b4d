import path from "node:path";
import { postureRefusal } from "../../../gate/governance.ts";
import { fold } from "../../../gate/paths.ts";
import { inWorkspace } from "../../../host/paths.ts";
import type { Core } from "../../../run/core.ts";
import type { PlanSummary } from "../../../workbench/workbench.ts";
import type { Admitted } from "../load.ts";

const LOADABLE = /\.(?:pia|[cm]?[jt]s)$/;

/** Commits a plan that the policy's `commit` scope covers and that needs no person. Otherwise says why it waits. */
export async function commitUnattended(
  core: Core,
  agent: Admitted,
  plan: PlanSummary,
  committer: string,
): Promise<string | undefined> {
  const options = { ...core.gate.unattended, actor: committer };
  const objection = rewritesAgents(core, agent, plan) ?? beyondOwnPosture(core, agent, plan);
  if (objection) return objection;
  const { ok, reason, needs } = await core.plans.mayCommit(plan.id, options);
  if (!ok || needs.length > 0) return needs[0]?.reason ?? reason;
  return (await core.plans.commit(plan.id, options)).error?.message;
}

/** The loop would load such a file at once, and run it as whichever agent it names. */
function rewritesAgents(
  { root, workspace }: Core,
  { file }: Admitted,
  { operations }: PlanSummary,
): string | undefined {
  const folder = fold(workspace.hostFiles.realPath(path.dirname(file)));
  const isAgentCode = (each: string): boolean =>
    LOADABLE.test(fold(each)) && inWorkspace(folder, fold(path.join(root, each))) !== undefined;
  const touched = operations.flatMap(({ path = "", from = "" }) => [path, from]).find(isAgentCode);
  return touched && `It changes ${touched}, in the loop's own folder, which only a person can commit.`;
}

/** A file can narrow the posture that the host gives it. */
function beyondOwnPosture({ gate }: Core, { declaration }: Admitted, { operations }: PlanSummary): string | undefined {
  const postures = new Set(
    declaration.skills.flatMap(({ does, posture }) => (does.verb === "function" && posture) || []),
  );
  const classes = new Set(operations.flatMap(({ action }) => (action && gate.action(action)?.reversibility) || []));
  return [...postures].flatMap((posture) => [...classes].flatMap((each) => postureRefusal(posture, each) ?? []))[0];
}
