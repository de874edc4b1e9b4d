import type { Condition } from "../../../protocol/process-calls.ts";
import type { ProcessRecord } from "./record.ts";

/** Blocked processes share one stack, which holds about a hundred. */
const CROWDED = 16;

/**
 * While `blocked` waits, the others run on top of its stack, and one that blocks there keeps it from going on. So this
 * picks those that get no turn while anything else can happen: any that it does not need, if that may come to wait for
 * input from it or the stack is crowded.
 */
export function deferredBy(
  blocked: ProcessRecord,
  conditions: Condition[],
  live: ReadonlySet<ProcessRecord>,
): (other: ProcessRecord) => boolean {
  const ancestors = new Set(blocked.lineage());
  const awaited = conditions.find(([kind]) => kind === "exit")?.[1];
  const isCrowded =
    live
      .values()
      .filter(({ isEntered }) => isEntered)
      .toArray().length > CROWDED;
  const lastPid = Math.max(...live.values().map(({ pid }) => pid));
  const isNeeded = (other: ProcessRecord): boolean => {
    if (ancestors.has(other)) return true;
    if (awaited) return other.lineage().some(({ pid }) => pid === awaited);
    // The earlier stages of a pipeline started before it, or have yet to.
    return other.pid < blocked.pid || other.pid > lastPid;
  };
  return (other) => (isCrowded || other.descriptors.get(0)?.incoming?.hasWriter === true) && !isNeeded(other);
}
