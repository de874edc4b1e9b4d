import { counted } from "../../../util/words.ts";
import { button, h } from "../dom.ts";
import { bound, live } from "../visit.ts";
import type { Review } from "./review.ts";
import { inWords, reject } from "./revise.ts";
import type { StepList } from "./steps.ts";

function layoutSwitch(): HTMLElement {
  const { classList } = document.body;
  const flip = (): void => {
    unified.ariaPressed = `${classList.toggle("unified")}`;
  };
  const ariaPressed = `${classList.contains("unified")}`;
  const unified = button("Unified", flip, { className: "layout", ariaKeyShortcuts: "v", ariaPressed });
  return unified;
}

export function toolbar(review: Review, list: StepList): HTMLElement {
  const { selection, steps } = review;
  const choices = (): string[] => list.shown.value.map(({ n }) => `${n}`);
  const isWhole = (): boolean => list.shown.value.length === steps.length;
  const all: HTMLInputElement = h("input", {
    type: "checkbox",
    ariaLabel: "Select all steps shown",
    onclick: () => review.select(choices(), all.checked),
  });
  const search: HTMLInputElement = h("input", {
    type: "search",
    placeholder: "Filter steps",
    ariaLabel: "Filter steps",
    ariaKeyShortcuts: "/",
    oninput() {
      list.filter.value = search.value;
    },
    onkeydown({ key }) {
      const [first] = list.shown.value;
      // Not at once: the rest of this key's events would press the step's title.
      if (key === "Enter" && first) setTimeout(() => list.reveal(first.n));
    },
  });
  const rejecter = button("", () => reject(review, [...selection.value]), {
    className: "danger",
    ariaKeyShortcuts: "x",
  });
  const clear = button("Clear", () => review.select([...selection.value], false), { className: "link" });
  return h(
    "div",
    "toolbar",
    bound(all, () => {
      const checked = choices().length > 0 && choices().every((choice) => selection.value.has(choice));
      return { hidden: !review.isOpen.value, checked, indeterminate: !checked && selection.value.size > 0 };
    }),
    live(h("h2", { ariaLive: "polite" }), () => [
      !isWhole() && `${list.shown.value.length} of `,
      counted(steps.length, "step"),
    ]),
    bound(
      button("Show all", () => list.showAll(), { className: "link" }),
      () => ({ hidden: isWhole() }),
    ),
    bound(rejecter, () => ({
      hidden: selection.value.size === 0,
      disabled: !review.isIdle.value,
      textContent: `Reject selected: ${inWords([...selection.value])}`,
    })),
    bound(clear, () => ({ hidden: selection.value.size === 0 })),
    bound(search, () => ({ value: list.filter.value })),
    layoutSwitch(),
  );
}
