import type { Verdict } from "../../../gate/types.ts";
import { StepFailure } from "../failure.ts";
import type { OperationClass } from "../operations/types.ts";
import { denial, type Judgement, type Permissions, strictest } from "../policy/permissions.ts";
import { evaluateAll } from "../resolve/evaluate.ts";
import { type Call, type Graph, type Guard, leavesOf, type StepNode } from "../resolve/types.ts";
import { PathOrder, type Touch } from "./paths.ts";

/** A step, a check, or with neither a point at which to wait. */
export interface ScheduleItem {
  node?: StepNode;
  guard?: Guard;
  after: ScheduleItem[];
  /** How many steps, one after another, end here. */
  stage: number;
}

export interface PlannedStep {
  rid: string;
  n: number;
  op: string;
  /** Null if the operation is not registered. */
  class: OperationClass | null;
  verdict: Verdict;
  /** Why it is not simply allowed. */
  reason?: string;
  /** For a fallback or a loop's body: the step that runs it. */
  within?: string;
}

export interface Schedule {
  graph: Graph;
  /** Each comes after all that it waits for. */
  items: ScheduleItem[];
  /** The steps of a stage wait only for steps of earlier ones. */
  stages: PlannedStep[][];
  /** Why no step may start, if none may. */
  failure: StepFailure | undefined;
  denied: Judgement[];
}

interface Planning {
  permissions: Permissions;
  /** The `@INPUT` values, if they are known. */
  inputs?: ReadonlyMap<string, unknown>;
  /** Whether a path leads through a link, and so may be another name for any file. */
  isLinked(path: string): boolean;
}

interface Assessment {
  planned: PlannedStep;
  judgements: Judgement[];
  failure?: StepFailure;
}

const WRITES = new Map(Object.entries({ "fs.list": false, "fs.read": false, "fs.write": true }));

/** Phase 4: asks the gate about every step, and orders the steps so that any parallel run gives one result. */
export function plan(graph: Graph, planning: Planning): Schedule {
  const assessments = new Map(graph.nodes.map((node) => [node, assess(node, planning)]));
  const items = arrange(graph, (node) => assessments.get(node)?.judgements ?? [], planning);

  const stages: PlannedStep[][] = [];
  for (const { node, stage } of items) {
    for (const member of node?.family ?? []) {
      stages[stage - 1] ??= [];
      if (member.roots[0] === node) stages[stage - 1]?.push((assessments.get(member) as Assessment).planned);
    }
  }
  const all = [...assessments.values()];
  const failed = all.find(({ planned }) => planned.class === null) ?? all.find(({ failure }) => failure);
  const denied = all.flatMap(({ judgements }) => judgements.filter(({ verdict }) => verdict === "deny"));
  return { graph, items, stages, failure: failed?.failure?.in(failed.planned.rid), denied };
}

function assess(node: StepNode, planning: Planning): Assessment {
  const { step, operation, roots } = node;
  const within = roots[0] === node ? undefined : roots[0]?.step.rid;
  const outline = { rid: step.rid, n: step.n, op: step.op, within };
  const refused = (failure: StepFailure, judgements: Judgement[] = []): Assessment => {
    const kind = operation.missing ? null : operation.class;
    return { planned: { ...outline, class: kind, verdict: "deny", reason: failure.message }, judgements, failure };
  };
  if (operation.missing) return refused(operation.missing);
  try {
    const judgements = [...node.loads, { operation, args: node.args }].flatMap((call) => judgeEarly(call, planning));
    const worst = strictest(judgements);
    if (worst?.verdict === "deny") return refused(denial(worst), judgements);
    const kind = operation.class === "SAFE" && node.loads.length > 0 ? "GATE" : operation.class;
    const reason = worst?.verdict === "prompt" ? worst.reason : undefined;
    return { planned: { ...outline, class: kind, verdict: worst?.verdict ?? "allow", reason }, judgements };
  } catch (error) {
    if (error instanceof StepFailure) return refused(error);
    throw error;
  }
}

/** With the arguments that are known already. The step is judged again, with all of them, when its turn comes. */
function judgeEarly({ operation, args }: Call, { permissions, inputs = new Map() }: Planning): Judgement[] {
  const { known = [], pending = [] } = Object.groupBy(args, ([, source]) =>
    leavesOf([source]).every((leaf) => leaf.kind === "literal" || (leaf.kind === "variable" && inputs.has(leaf.name)))
      ? "known"
      : "pending",
  );
  const values = operation.needs ? evaluateAll(known, { variables: inputs, results: new Map() }) : {};
  const unknown = pending.map(([key]) => key);
  return permissions.judge(operation, values, unknown);
}

function arrange(graph: Graph, judgementsOf: (node: StepNode) => Judgement[], { isLinked }: Planning): ScheduleItem[] {
  const items: ScheduleItem[] = [];
  const add = (after: (ScheduleItem | undefined)[], work: Pick<ScheduleItem, "node" | "guard"> = {}): ScheduleItem => {
    const present = after.filter((item) => item !== undefined);
    const stage = present.reduce((latest, item) => Math.max(latest, item.stage), 0) + (work.node ? 1 : 0);
    const item = { ...work, after: present, stage };
    items.push(item);
    return item;
  };
  const itemOf = new Map<StepNode, ScheduleItem>();
  const paths = new PathOrder<ScheduleItem>(add);
  const guardsAfter = placeGuards(graph);
  /** The last check or exit, which may yet stop every later step. */
  let barrier: ScheduleItem | undefined;
  /** A shell may have made links that the disk does not show. */
  let mayHaveNewLinks = false;

  function addGuards(last: StepNode | undefined): void {
    for (const guard of guardsAfter.get(last) ?? []) {
      const item = add([barrier, ...guard.after.flatMap(({ roots }) => roots.map((root) => itemOf.get(root)))], {
        guard,
      });
      if (guard.check.fail !== "WARN") barrier = item;
    }
  }

  function touchesOf(node: StepNode): Touch[] {
    const { touchesAnyPath = false } = node.operation;
    mayHaveNewLinks ||= touchesAnyPath;
    if (touchesAnyPath) return [{ path: ".", writes: true }];
    return judgementsOf(node).flatMap(({ action, resource = "." }) => {
      const writes = WRITES.get(action);
      return writes === undefined ? [] : { path: mayHaveNewLinks || isLinked(resource) ? "." : resource, writes };
    });
  }

  addGuards(undefined);
  for (const node of graph.order) {
    const touches = node.family.flatMap(touchesOf);
    const earlier = Array.from(node.after, (before) => itemOf.get(before));
    const item = add([barrier, ...earlier, ...paths.conflicts(touches)], { node });
    itemOf.set(node, item);
    paths.record(touches, item);
    if (node.operation.exits) barrier = item;
    addGuards(node);
  }
  return items;
}

/** The checks, by the last step in the order that each must come after. */
function placeGuards({ order, guards }: Graph): Map<StepNode | undefined, Graph["guards"]> {
  const position = new Map(order.map((node, index) => [node, index]));
  return Map.groupBy(guards, ({ after }) => {
    const roots = after.flatMap((node) => node.roots);
    return order[roots.reduce((last, root) => Math.max(last, position.get(root) ?? -1), -1)];
  });
}
