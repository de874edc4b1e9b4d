import { batch, computed, type Signal, signal } from "@preact/signals-core";
import type { NumberedOperation, PlanView, StepWarning, Validity } from "../../../index.ts";
import { ask, type Output, outage } from "../server.ts";

/** The warnings that stop a commit. */
const BLOCKING: StepWarning["kind"][] = ["denied", "failed", "unavailable"];

/** The decision that is under way on each plan, in a word. It outlasts a visit, as its request does. */
export const underWay = signal<Record<string, string | undefined>>({});

/** The plan that is on the page. */
export const opened = signal<Review>();

export function isBlocking({ kind }: StepWarning): boolean {
  return BLOCKING.includes(kind);
}

/** What the page knows of the plan that is open. */
export class Review {
  readonly id: string;
  /** A plan's steps never change. Their warnings and results do, and those are in `plan`. */
  readonly steps: NumberedOperation[];
  readonly visit: AbortSignal;
  readonly shown: Signal<Output<"show">>;
  /** Unknown until the workspace has been checked. */
  readonly validity = signal<Validity>();
  /** What the last rebase could not merge. */
  readonly conflicts = signal<Output<"rebase">["conflicts"]>([]);
  /** Steps and hunks, as `reject` names them. */
  readonly selection = signal<ReadonlySet<string>>(new Set());
  #latestAsked = 0;
  #latestHeard = 0;

  readonly isOpen = computed(() => this.plan.status === "pending" || this.plan.status === "superseded");
  readonly stale = computed(() => new Set(this.validity.value?.staleOperations));
  readonly isStale = computed(() => Boolean(this.validity.value?.changedTargets.length));
  readonly blocked = computed(() =>
    this.isOpen.value ? this.plan.operations.filter(({ warnings }) => warnings?.some(isBlocking)) : [],
  );
  readonly isIdle = computed(() => !underWay.value[this.id] && !outage.value);
  readonly mayCommit = computed(
    () => this.isOpen.value && Boolean(this.validity.value) && !this.isStale.value && this.blocked.value.length === 0,
  );

  constructor(shown: Output<"show">, visit: AbortSignal) {
    this.id = shown.plan.id;
    this.steps = shown.plan.operations;
    this.visit = visit;
    this.shown = signal(shown);
  }

  get plan(): PlanView {
    return this.shown.value.plan;
  }

  /** Follows the plan, unless a decision is under way: half a commit would make it look stale. */
  async follow(): Promise<void> {
    if (!underWay.value[this.id]) await this.refresh();
  }

  async refresh(): Promise<void> {
    const asked = ++this.#latestAsked;
    const { stamp, validity } = await ask("follow", { id: this.id });
    const isOpen = validity.error?.code !== "PLAN_CLOSED";
    const isSame = stamp === this.shown.value.stamp && isOpen === this.isOpen.value;
    const shown = isSame ? undefined : await ask("show", { id: this.id });
    // A slow answer must not replace a newer one.
    if (asked < this.#latestHeard) return;
    this.#latestHeard = asked;
    batch(() => {
      if (shown) this.shown.value = shown;
      if (!isOpen && this.selection.value.size > 0) this.selection.value = new Set();
      if (JSON.stringify(validity) === JSON.stringify(this.validity.value)) return;
      this.validity.value = validity;
      this.conflicts.value = this.conflicts.value.filter(({ path }) => validity.changedTargets.includes(path));
    });
  }

  select(choices: readonly (string | number)[], isSelected: boolean): void {
    const given = new Set(choices.map(String));
    this.selection.value = this.selection.value[isSelected ? "union" : "difference"](given);
  }
}
