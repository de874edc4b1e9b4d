import { relative, resolve } from "node:path";
import { RootedDisk } from "../commit/disk.ts";
import { leavesWorkspace, normalPath } from "../gate/paths.ts";
import type { Scope } from "../gate/types.ts";
import type { Environment } from "../host/environment.ts";
import { printableLine } from "../util/printable.ts";
import { counted } from "../util/words.ts";
import type { Workspace } from "../workspace/types.ts";
import { assess } from "./needs.ts";
import { type Plan, type Stop, whyClosed } from "./plan.ts";
import { type LinkReader, scopeRefusal } from "./scope.ts";
import type { CommitOptions, Need } from "./types.ts";

/** What a person must still be asked, or why the commit is refused whatever they say. */
export async function clear(environment: Environment, plan: Plan, options: CommitOptions): Promise<Need[] | Stop> {
  const stop =
    whyClosed(environment.ledger, plan.record.id) ??
    committerRefusal(plan, committerOf(options)) ??
    outOfScope(environment, plan, options);
  if (stop) return stop;
  const { denials, needs } = await assess(plan);
  const [denial] = denials;
  if (!denial) return needs.filter(({ kind }) => kind === "prompt" || !isAttended(plan, options));
  const others = denials.length > 1 ? ` ${counted(denials.length - 1, "more operation")} met a refusal too.` : "";
  return byGate(denial, others);
}

export function committerOf({ actor, person }: CommitOptions): string {
  return actor ?? (person ? "person" : "host");
}

/** A commit in the name of a program that the policy lists is that program's, whoever starts it. */
export function isAttended({ gate }: Plan, options: CommitOptions): boolean {
  const actor = committerOf(options);
  return options.person === true && (actor === "host" || actor === "person" || gate.actor(actor).kind === "human");
}

export function byGate(
  { rule, action, resource, reason }: Pick<Need, "rule" | "action" | "resource" | "reason">,
  more = "",
): Stop {
  return {
    code: "REFUSED_BY_GATE",
    rule,
    message: printableLine(`[${rule} @ ${`${action} ${resource}`.trim()}] ${reason}${more}`),
  };
}

export function committerRefusal({ gate }: Plan, actor: string): Stop | undefined {
  const { verdict, rule, reason } = gate.checkCommitter(actor);
  return verdict === "allow"
    ? undefined
    : { code: "REFUSED_BY_GATE", rule, message: printableLine(`[${rule}] ${reason}`) };
}

export function outOfScope({ workspace }: Environment, plan: Plan, options: CommitOptions): Stop | undefined {
  const refusal = (scope: Scope | undefined, whose: string, remedy: string): Stop | undefined => {
    const why = scope && scopeRefusal(plan.operations, normalScope(workspace.root, scope), linkReader(workspace, plan));
    return why ? { code: "REFUSED_BY_SCOPE", message: `${whose} ${why} ${remedy}` } : undefined;
  };
  const unattended = isAttended(plan, options) ? [] : [plan.madeUnder.unattended, plan.gate.unattended];
  return [
    refusal(options, "This commit's scope", "Widen the scope, or reject those steps."),
    ...unattended.map((scope) => refusal(scope, "The policy's commit scope", "A person can commit it.")),
  ].find(Boolean);
}

/** The same scope with its folders as a plan spells them. One outside the workspace covers nothing in it. */
function normalScope(root: string, { under, kinds, maxOperations }: Scope): Scope {
  const normal = (folder: string): string => {
    const path = normalPath(relative(root, resolve(root, folder.replace(/\/\*\*$/, ""))));
    return leavesWorkspace(path) ? `${path} (outside the workspace)` : path;
  };
  return { under: under?.map(normal), kinds, maxOperations };
}

function linkReader(workspace: Workspace, { contents }: Plan): LinkReader {
  const disk = new RootedDisk(workspace);
  const planned = new Map(contents.changes.map(({ path, after }) => [path, after]));
  return (path) => {
    const entry = planned.get(path);
    if (entry !== undefined) return entry?.type === "symlink" ? entry.target : undefined;
    return disk.stat(path)?.isSymbolicLink() ? disk.readlink(path) : undefined;
  };
}
