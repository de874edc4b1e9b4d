import type { Core } from "../run/core.ts";
import type { Workbench } from "../workbench/workbench.ts";

let follow: typeof import("../workbench/merge/follow.ts") | undefined;

/** Makes a call on a workbench that takes in a person's edits. Merging loads once: each `import()` costs a cell dearly. */
export async function following<T>(core: Core, workbench: Workbench, call: () => Promise<T>): Promise<T> {
  follow ??= await import("../workbench/merge/follow.ts");
  return follow.runOnMerged(core, workbench, call);
}
