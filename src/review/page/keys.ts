import { h } from "./dom.ts";

const HINTS = {
  "j k": "next, previous step",
  Enter: "open or close",
  x: "reject step",
  c: "commit",
  u: "undo",
  "/": "filter",
};

export function keyHints(): HTMLElement {
  return h(
    "dl",
    "keys",
    Object.entries(HINTS).map(([key, effect]) => [h("dt", {}, h("kbd", {}, key)), h("dd", {}, effect)]),
  );
}

/** A key does what the control that names it does. `x` looks only in the step that has the focus. */
export function onKey(event: KeyboardEvent): void {
  const target = event.target as Element;
  if (event.ctrlKey || event.metaKey || event.altKey || target.closest("input, dialog")) return;
  const step = target.closest(".operations > li");
  if (event.key === "j" || event.key === "k") {
    const neighbour = event.key === "j" ? step?.nextElementSibling : step?.previousElementSibling;
    (neighbour ?? step ?? document).querySelector("summary")?.focus();
    return;
  }
  const control = (event.key === "x" ? step : document)?.querySelector<HTMLElement>(
    `[aria-keyshortcuts="${CSS.escape(event.key)}"]`,
  );
  if (!control) return;
  event.preventDefault();
  control.focus();
  control.click();
}
