import { effect } from "@preact/signals-core";
import { type Child, fill } from "./dom.ts";

/** A visit lasts while the address stays the same. Whatever was made for it, dialogs above all, ends with it. */

let visit = new AbortController();
let disposers: (() => void)[] = [];

export function thisVisit(): AbortSignal {
  return visit.signal;
}

export function startVisit(): AbortSignal {
  visit.abort();
  for (const dispose of disposers) dispose();
  [visit, disposers] = [new AbortController(), []];
  return visit.signal;
}

/** Runs `update` now, and again whenever a signal that it reads changes. */
export function watch(update: () => unknown): void {
  disposers.push(effect(() => void update()));
}

/** Keeps an element's content up to date. */
export function live<Made extends Element>(element: Made, content: () => Child): Made {
  watch(() => fill(element, content()));
  return element;
}

/** Keeps an element's properties up to date. Unlike new content, that leaves the focus where it is. */
export function bound<Made extends Element>(element: Made, properties: () => Partial<Made>): Made {
  watch(() => Object.assign(element, properties()));
  return element;
}
