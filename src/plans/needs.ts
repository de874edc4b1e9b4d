import type { Decision, Request } from "../gate/types.ts";
import type { Proposal } from "../ledger/draft.ts";
import { actionOf } from "../protocol/changes.ts";
import { pace } from "../util/pace.ts";
import { isWithin, parentOf } from "../util/paths.ts";
import { counted, named } from "../util/words.ts";
import { movedFolderOf, type Operation } from "../workbench/operations.ts";
import type { Plan } from "./plan.ts";
import type { Need } from "./types.ts";

/** Past this many prompts from one rule, a person is asked once about them all. */
const MAX_SEPARATE_PROMPTS = 20;

/** `n` is the operation's number. */
type Denial = Required<Request> & Decision & { n: number };

export interface Assessment {
  denials: Denial[];
  needs: Need[];
}

/** Asks the gate again about every operation. */
export async function assess(plan: Plan): Promise<Assessment> {
  const denials: Denial[] = [];
  const needs = new Map<string, Need>();
  const removed = new Set(plan.operations.flatMap((operation) => (operation.kind === "rmdir" ? operation.path : [])));
  for (const [index, operation] of plan.operations.entries()) {
    if (index % 500 === 499) await pace();
    for (const { action, resource, actors, approved } of requestsOf(operation, removed)) {
      for (const actor of actors) {
        const request = { actor, action, resource };
        const isMkdir = operation.kind === "mkdir" && resource === operation.path;
        const asked = isMkdir ? { ...request, action: actionOf(operation.change) } : request;
        const isLate = operation.kind === "effect" && operation.effect.hasLateResource;
        const decision = isLate ? plan.gate.checkAction(actor, action) : plan.gate.check(asked);
        if (decision.verdict === "deny") denials.push({ ...request, ...decision, n: index + 1 });
        const need = approved ? undefined : needIn(plan, operation, request, decision);
        if (!need) continue;
        const key = operation.kind === "effect" ? operation.effect.key : `${need.rule}\0${resource}`;
        if (!needs.has(key)) needs.set(key, { ...request, ...need, operations: [] });
        const numbers = needs.get(key)?.operations;
        if (numbers?.at(-1) !== index + 1) numbers?.push(index + 1);
      }
    }
  }
  return { denials, needs: [...withPromptsGrouped([...needs.values()], plan), ...refusalNeeds(plan)] };
}

/** `removed` has the folders that the plan removes, each of which is asked about at its own step. */
function requestsOf(
  operation: Operation,
  removed: ReadonlySet<string>,
): (Proposal & { action: string; resource: string })[] {
  if (operation.kind === "effect") return [operation.effect];
  const changes = operation.source ? [operation.source, operation.change] : [operation.change];
  const writes = changes.map((change) => ({ ...change, action: "fs.write", resource: change.path }));
  const { after, change, path } = operation;
  const origin = movedFolderOf(operation);
  if (origin !== undefined && !removed.has(origin)) {
    return [...writes, { action: "fs.write", resource: origin, actors: change.actors.slice(-1) }];
  }
  if (!after || !("from" in after) || after.from === path) return writes;
  // A move could carry a file to where it may be read. Any prompt on that read was answered during the run.
  return [...writes, { action: "fs.read", resource: after.from, actors: change.actors.slice(-1), approved: true }];
}

function needIn(
  plan: Plan,
  operation: Operation,
  { actor, action }: Request,
  { verdict, rule, reason }: Decision,
): Pick<Need, "kind" | "rule" | "reason"> | undefined {
  if (verdict === "prompt") return { kind: "prompt", rule, reason };
  if (operation.kind !== "effect") return undefined;
  const posture = plan.gate.checkPosture(actor, action);
  return posture.verdict === "allow" ? undefined : { kind: "posture", rule: posture.rule, reason: posture.reason };
}

function withPromptsGrouped(needs: Need[], { operations }: Plan): Need[] {
  const groups = Map.groupBy(needs, (need) => (need.action === "fs.write" ? `${need.actor}\0${need.rule}` : need));
  return [...groups.values()].flatMap((group) => {
    // A new folder is not worth a question of its own when what goes into it is asked about.
    const parents = new Set(group.map(({ resource }) => parentOf(resource)));
    const isMkdir = (n: number): boolean => {
      const operation = operations[n - 1];
      return operation?.kind === "mkdir" && !operation.before;
    };
    const asked = group.filter((need) => !(parents.has(need.resource) && need.operations.every(isMkdir)));
    const [first] = asked;
    if (!first || asked.length <= MAX_SEPARATE_PROMPTS) return asked;
    let folder = parentOf(first.resource);
    while (folder !== "." && !asked.every(({ resource }) => isWithin(resource, folder))) folder = parentOf(folder);
    return {
      ...first,
      resource: folder === "." ? "**" : `${folder}/**`,
      reason: `${first.reason} The plan changes ${counted(asked.length, "such path")}.`,
      operations: [...new Set(group.flatMap((need) => need.operations))].sort((a, b) => a - b),
    };
  });
}

function refusalNeeds({ record, contents: { refusals } }: Plan): Need[] {
  if (refusals.length === 0) return [];
  const refused = named(
    refusals.map(({ action, resource }) => `${action} ${resource}`.trim()),
    5,
  );
  const reason = `Its run met a refusal (${refused}), so it may have done only part of its job.`;
  const { actor, id } = record;
  return [{ kind: "refusal", actor, action: "commit", resource: id, rule: "met-refusal", reason, operations: [] }];
}
