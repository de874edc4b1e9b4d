import { printable } from "../../util/printable.ts";
import { counted } from "../../util/words.ts";

export type Child = Node | string | false | undefined | Child[];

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
  for (const node of nodes(children)) element.append(node);
  return element;
}

export function fill(element: Element, ...children: Child[]): void {
  element.replaceChildren(...nodes(children));
}

export function button(
  label: string,
  onclick: () => unknown,
  properties: Partial<HTMLButtonElement> = {},
): HTMLButtonElement {
  return h("button", { type: "button", onclick, ...properties }, label);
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
    items.slice(0, most).map((item) => h("li", {}, item)),
    more,
  );
}
