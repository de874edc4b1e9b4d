import type { PlanDecision } from "../ledger/plans.ts";
import type { Conflict } from "./merge/merger.ts";

/** What people did to a workbench: a decision on one of its plans, or edits to the files under it. */
export type WorkbenchEvent =
  Pick<PlanDecision, "plan" | "status"> | { status: "merged"; merged: string[]; conflicts: Conflict[] };

const EVENTS_KEPT = 20;

/** The last few events, for any number of readers. */
export class Events {
  readonly #recent: WorkbenchEvent[] = [];
  #count = 0;
  readonly #readUpTo = new WeakMap<object, number>();

  add(event: WorkbenchEvent): void {
    this.#count++;
    if (this.#recent.push(event) > EVENTS_KEPT) this.#recent.shift();
  }

  /** Those that `reader` has not been given yet, oldest first. */
  take(reader: object): WorkbenchEvent[] {
    const unread = this.#count - (this.#readUpTo.get(reader) ?? 0);
    this.#readUpTo.set(reader, this.#count);
    return unread === 0 ? [] : this.#recent.slice(-unread);
  }
}
