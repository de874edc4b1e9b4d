import type { NumberedOperation } from "../../../index.ts";
import type { Child } from "../dom.ts";

/** Where a reviewer is in a plan. Steps are named by `keyOf`, so it holds in a plan that takes this one's place too. */
export interface Place {
  filter: string;
  closed: Set<string>;
  selected: Set<string>;
  /** The step that is being read and those after it, then those before it: the first that is left takes the focus. */
  anchors: string[];
  /** How far down the window that step starts. */
  topPx: number;
}

export function keyOf({ kind, path, name, resource, input }: NumberedOperation): string {
  return JSON.stringify([kind, path, name, resource, input]);
}

/** By a plan's id. */
export const places = new Map<string, Place>();

/** What a decision leaves for the page of the plan that it made. */
export const handovers = new Map<string, { from: string; message: Child }>();
