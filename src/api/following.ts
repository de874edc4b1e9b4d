import type { Core } from "../run/core.ts";
import type { Workbench } from "../workbench/workbench.ts";

let follow: typeof import("../workbench/merge/follow.ts") | undefined;

/** Merges a person's edits into a workbench for a call. The module is kept, as `import()` would slow each cell. */
export async function following<T>(core: Core, workbench: Workbench, call: () => Promise<T>): Promise<T> {
  follow ??= await import("../workbench/merge/follow.ts");
  return follow.runOnMerged(core, workbench, call);
}
