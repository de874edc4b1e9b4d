import { messageOf } from "../../protocol/errors.ts";
import { button, type Child, fill, h } from "./dom.ts";

/** Nothing is drawn or fetched until the reader comes near it, so that the size of a plan does not matter. */

const NEAR = "800px 0px";
const waiting = new WeakMap<Element, () => unknown>();
const observer = new IntersectionObserver(
  (entries) => {
    for (const { target, isIntersecting } of entries) if (isIntersecting) waiting.get(target)?.();
  },
  { rootMargin: NEAR, scrollMargin: NEAR },
);

/** Gives a function that does the work ahead of time. Either way it is done once. */
function whenNear<Result>(element: Element, work: () => Result): () => Result {
  let done: [Result] | undefined;
  const once = (): Result => {
    observer.unobserve(element);
    done ??= [work()];
    return done[0];
  };
  waiting.set(element, once);
  observer.observe(element);
  return once;
}

export interface LongList {
  parts: HTMLElement[];
  /** Draws the part that holds this item. */
  ensure(index: number): void;
}

/** Draws items `size` at a time. Until then, each takes up about `heightPx`. */
export function longList<Item>(
  items: readonly Item[],
  { size, heightPx }: { size: number; heightPx: number },
  draw: (some: Item[], first: number) => Child,
): LongList {
  const parts: HTMLElement[] = [];
  const drawers: (() => void)[] = [];
  for (let first = 0; first < items.length; first += size) {
    const part = h("div");
    part.style.height = `${Math.min(size, items.length - first) * heightPx}px`;
    parts.push(part);
    drawers.push(
      whenNear(part, () => {
        fill(part, draw(items.slice(first, first + size), first));
        part.style.height = "";
      }),
    );
  }
  drawers[0]?.();
  return { parts, ensure: (index) => drawers[Math.floor(index / size)]?.() };
}

export interface Fetched {
  element: HTMLElement;
  /** Resolves when the content, or its failure, is on the page. */
  load(): Promise<void>;
}

/** Content that needs a request. While there is none, it says so: a blank could pass for "no changes". */
export function fetched(content: () => Promise<Child>): Fetched {
  const loading = (): Child => h("p", "note loading", "Loading…");
  const element = h("div", {}, loading());
  const attempt = async (): Promise<void> => {
    fill(element, loading());
    const failure = (error: unknown): Child =>
      h(
        "p",
        { className: "note bad", role: "alert" },
        `Not loaded. ${messageOf(error)} `,
        button("Try again", attempt),
      );
    fill(element, await content().catch(failure));
  };
  return { element, load: whenNear(element, attempt) };
}

/** A list that fetches its next page as the reader nears its end, until a page is empty. */
export function paged<Item>(page: (offset: number) => Promise<Item[]>, draw: (item: Item) => Child, offset = 0): Child {
  return fetched(async () => {
    const items = await page(offset);
    if (items.length === 0) return offset === 0 && h("p", "note", "There is nothing to show.");
    return [items.map(draw), paged(page, draw, offset + items.length)];
  }).element;
}
