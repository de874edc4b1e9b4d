import { confirm } from "./dialogs.ts";
import { h } from "./dom.ts";

const HINTS = {
  "j k": "Go to the next or the previous step",
  Enter: "Open or close it",
  s: "Select it. With Shift and a click, select all steps since the last",
  x: "Reject the selection, or else the step or hunk",
  "/": "Filter",
  t: "Go to the file tree: arrows move and fold, Enter shows, Space selects",
  v: "Switch between side by side and unified",
  "c r d u": "Commit, rebase, discard, undo",
  "?": "Show these keys",
};

export function showKeys(): void {
  const hints = Object.entries(HINTS).map(([key, effect]) => [h("dt", {}, h("kbd", {}, key)), h("dd", {}, effect)]);
  confirm({ title: "Keys", no: "Close" }, h("dl", "keys", hints));
}

/** The key of a press that is meant for the page, and not for a field, a dialog or the browser. */
export function shortcutOf({ ctrlKey, metaKey, altKey, target, key }: KeyboardEvent): string | undefined {
  const isTaken = (target as Element).closest("input:not([type=checkbox])") || document.querySelector("dialog");
  return ctrlKey || metaKey || altKey || isTaken ? undefined : key;
}

/** A key does what the control that names it does. The toolbar's comes first, and then the nearest to the focus. */
export function onKey(event: KeyboardEvent): void {
  const key = shortcutOf(event);
  if (!key) return;
  const target = event.target as Element;
  const named = `[aria-keyshortcuts="${CSS.escape(key)}"]:not([hidden])`;
  const control = [
    document.querySelector<HTMLElement>(`${named}:not(.step *)`),
    target.closest(".hunk")?.querySelector<HTMLElement>(named),
    target.closest(".step")?.querySelector<HTMLElement>(named),
  ].find(Boolean);
  if (!control) return;
  event.preventDefault();
  if (control.matches("[type=search], [role=tree]")) control.focus();
  else control.click();
}
