import type { Effect } from "../../../protocol/changes.ts";
import type { Prompt } from "../../../protocol/job.ts";

/** What a step leaves besides its result. Each has its own, joined in the schedule's order, whichever finished first. */
export class StepOutput {
  stdout = "";
  stderr = "";
  readonly effects: { effect: Effect; approved: Prompt[] }[] = [];
  /** How many operations have added to the plan. */
  changes = 0;

  append(later: StepOutput): void {
    this.stdout += later.stdout;
    this.stderr += later.stderr;
    for (const effect of later.effects) this.effects.push(effect);
    this.changes += later.changes;
  }
}
