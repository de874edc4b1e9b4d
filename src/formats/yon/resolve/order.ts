import type { Report } from "../report.ts";
import type { StepNode } from "./types.ts";

const NAMED_IN_CYCLE = 12;

/** The order in which one step at a time would run: of those that are ready, the lowest number first. */
export function sequence(roots: StepNode[], report: Report): StepNode[] {
  const waitingFor = new Map(roots.map((node) => [node, node.after.size]));
  const dependents = new Map<StepNode, StepNode[]>(roots.map((node) => [node, []]));
  for (const node of roots) for (const earlier of node.after) dependents.get(earlier)?.push(node);

  // Being sorted, this is a heap already.
  const ready = roots.filter(({ after }) => after.size === 0);
  const order: StepNode[] = [];
  for (let node = takeLowest(ready); node; node = takeLowest(ready)) {
    order.push(node);
    waitingFor.delete(node);
    for (const dependent of dependents.get(node) ?? []) {
      const left = (waitingFor.get(dependent) ?? 0) - 1;
      waitingFor.set(dependent, left);
      if (left === 0) insert(ready, dependent);
    }
  }
  reportCycle(waitingFor, report);
  return order;
}

/** Every step that is stuck waits for another that is, so following them must come round. */
function reportCycle(stuck: Map<StepNode, unknown>, report: Report): void {
  const trail = new Set<StepNode>();
  let [node] = stuck.keys();
  while (node && !trail.has(node)) {
    trail.add(node);
    node = node.after.values().find((earlier) => stuck.has(earlier));
  }
  if (!node) return;
  const rids = [...trail].slice([...trail].indexOf(node)).map(({ step }) => step.rid);
  const shown = rids.length > NAMED_IN_CYCLE ? [...rids.slice(0, NAMED_IN_CYCLE), "…"] : rids;
  const message = `These steps form a cycle, each waiting for the next: ${[...shown, node.step.rid].join(" -> ")}.`;
  report.error("E101", node.step.place, message);
}

function rankAt(heap: StepNode[], index: number): number {
  return heap[index]?.rank ?? Number.POSITIVE_INFINITY;
}

function insert(heap: StepNode[], node: StepNode): void {
  let at = heap.length;
  for (; at > 0 && rankAt(heap, (at - 1) >> 1) > node.rank; at = (at - 1) >> 1)
    heap[at] = heap[(at - 1) >> 1] as StepNode;
  heap[at] = node;
}

function takeLowest(heap: StepNode[]): StepNode | undefined {
  const [lowest] = heap;
  const last = heap.pop();
  if (!last || last === lowest) return lowest;
  for (let at = 0; ; ) {
    const child = 2 * at + (rankAt(heap, 2 * at + 2) < rankAt(heap, 2 * at + 1) ? 2 : 1);
    if (rankAt(heap, child) > last.rank) {
      heap[at] = last;
      return lowest;
    }
    heap[at] = heap[child] as StepNode;
    at = child;
  }
}
