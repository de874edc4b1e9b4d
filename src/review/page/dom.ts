import type { PlanStatus } from "../../index.ts";
import { printable, printableLine } from "../../util/printable.ts";
import { counted } from "../../util/words.ts";

export type Child = Node | string | false | undefined | Child[];

const STATUS_WORDS: Partial<Record<PlanStatus, string>> = { pending: "waiting" };

type Tags = HTMLElementTagNameMap;

function nodes(children: Child[]): (Node | string)[] {
  return children.flatMap((child) => {
    if (Array.isArray(child)) return nodes(child);
    return typeof child === "string" ? printable(child) : child || [];
  });
}

/** Every element is made here, and a string is only ever text, with the marks that could hide or reorder it spelt out. */
export function h<Tag extends keyof Tags>(
  tag: Tag,
  properties: Partial<Tags[Tag]> | string = {},
  ...children: Child[]
): Tags[Tag] {
  const element = Object.assign(
    document.createElement(tag),
    typeof properties === "string" ? { className: properties } : properties,
  );
  fill(element, children);
  return element;
}

export function fill(element: Element, ...children: Child[]): void {
  element.replaceChildren();
  for (const node of nodes(children)) element.append(node);
}

export function button(
  label: string,
  onclick: () => unknown,
  properties: Partial<HTMLButtonElement> = {},
): HTMLButtonElement {
  return h("button", { type: "button", onclick, ...properties }, label);
}

export function banner(tone: "good" | "wary" | "bad", content: Child, ...actions: Child[]): HTMLElement {
  return h("div", `banner ${tone}`, h("div", {}, content), h("div", "actions", actions));
}

export function statusBadge(status: PlanStatus): HTMLElement {
  return h("span", `badge ${status}`, STATUS_WORDS[status] ?? status);
}

export function planLink(id: string, label: Child = id): HTMLElement {
  return h("a", { href: `#${id}` }, label);
}

export function time(iso: string): HTMLElement {
  return h(
    "time",
    { dateTime: iso },
    new Date(iso).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "medium" }),
  );
}

/** A list that stays short however many items it is given. */
export function someOf(items: readonly string[], most = 8): HTMLElement {
  const more = items.length > most && h("li", "quiet", `and ${counted(items.length - most, "other")}`);
  return h(
    "ul",
    "plain",
    items.slice(0, most).map((item) => h("li", {}, printableLine(item))),
    more,
  );
}
