import { computed, signal } from "@preact/signals-core";
import type { NumberedOperation } from "../../../index.ts";
import { button, type Child, h } from "../dom.ts";
import { bound, live, watch } from "../visit.ts";
import { bodyOf } from "./body.ts";
import { keyOf } from "./place.ts";
import { isBlocking, type Review } from "./review.ts";
import { inWords, reject } from "./revise.ts";

const STALE = "The workspace has changed here since the plan was made.";

/** What a step needs of the list that it is in. */
export interface Surroundings {
  closed: Set<string>;
  reveal(n: number): void;
  pick(choice: string, isSelected: boolean, isRange: boolean): void;
}

export interface StepView {
  step: NumberedOperation;
  element: HTMLElement;
  toggle: HTMLElement;
  load(): Promise<void>;
}

function choiceControls(review: Review, list: Surroundings, choice: string): [checkbox: Child, reject: Child] {
  const name = inWords([choice]);
  const checkbox: HTMLInputElement = h("input", {
    type: "checkbox",
    ariaLabel: `Select ${name}`,
    ariaKeyShortcuts: "s",
    onclick: (event) => list.pick(choice, checkbox.checked, event.shiftKey),
  });
  const label = { ariaLabel: `Reject ${name}`, ariaKeyShortcuts: "x", className: "small" };
  const rejecter = button(choice.includes(".") ? "Reject hunk" : "Reject", () => reject(review, [choice]), label);
  return [
    bound(checkbox, () => ({ hidden: !review.isOpen.value, checked: review.selection.value.has(choice) })),
    bound(rejecter, () => ({ hidden: !review.isOpen.value, disabled: !review.isIdle.value })),
  ];
}

function warningsView(review: Review, n: number): HTMLElement {
  const isStale = computed(() => review.stale.value.has(n));
  const warning = (tone: string, kind: string, message: string): Child =>
    h("p", `warning ${tone}`, h("strong", {}, kind), " ", message);
  return live(h("div"), () => {
    const { warnings = [], state } = review.plan.operations[n - 1] as NumberedOperation;
    const conflicts = review.conflicts.value.filter(({ operations }) => operations.includes(n));
    return [
      isStale.value && warning("bad", "stale", STALE),
      conflicts.map(({ reason }) => warning("bad", "conflict", reason)),
      state === "done" && warning("good", "done", "It was performed."),
      state === "compensated" && warning("wary", "compensated", "It was performed, and then taken back."),
      warnings.map((one) => warning(isBlocking(one) ? "bad" : "wary", one.kind, one.message)),
    ];
  });
}

export function stepView(review: Review, step: NumberedOperation, list: Surroundings): StepView {
  const { n, kind, text } = step;
  const body = bodyOf(review, step, {
    hunk: (number) => choiceControls(review, list, `${n}.${number}`),
    step: (other) => button(`step ${other}`, () => list.reveal(other), { className: "link" }),
  });
  const isOpen = signal(!list.closed.has(keyOf(step)));
  const onclick = (): void => {
    isOpen.value = !isOpen.value;
    // Its title may have been held at the top of the window, far below its start.
    toggle.scrollIntoView({ block: "nearest" });
  };
  const toggle = h("button", { className: "toggle", onclick }, h("span", "n", `${n}`), h("span", `code ${kind}`, text));
  watch(() => {
    toggle.ariaExpanded = `${isOpen.value}`;
    body.element.hidden = !isOpen.value;
    list.closed[isOpen.value ? "delete" : "add"](keyOf(step));
  });
  const [checkbox, rejecter] = choiceControls(review, list, `${n}`);
  const title = h("div", "title", checkbox, toggle, rejecter);
  const element = h(
    "section",
    { className: "step", ariaLabel: `Step ${n}` },
    title,
    warningsView(review, n),
    body.element,
  );
  return { step, element, toggle, load: body.load };
}
