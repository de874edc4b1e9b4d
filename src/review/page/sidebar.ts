import type { PlanListing } from "../../index.ts";
import { button, type Child, fill, h, statusBadge } from "./dom.ts";
import { showKeys } from "./keys.ts";
import { ask, type Output } from "./server.ts";

const nav = h("nav", { ariaLabel: "Plans" });
const workspace = h("span", "quiet code");
let listed = "";
let stale = new Set<string>();

/** Holds the file tree of the plan that is open. */
export const files = h("div", "files");

export const sidebar = h(
  "aside",
  {},
  h(
    "div",
    "brand",
    h("strong", {}, "safeworld"),
    workspace,
    button("Keys", showKeys, { className: "link", ariaKeyShortcuts: "?" }),
  ),
  nav,
  files,
);

function link(to: string, ...children: Child[]): HTMLElement {
  return h("a", { href: `#${to}`, ariaCurrent: location.hash === `#${to}` ? "page" : null }, children);
}

function entry({ id, title, summary, status }: PlanListing): HTMLElement {
  const waiting = [stale.has(id) && h("span", "badge bad", "stale"), h("span", "quiet", summary)];
  return link(id, h("strong", {}, title || id), status === "pending" ? waiting : statusBadge(status));
}

export function listPlans({ root, waiting, decided }: Output<"plans">): void {
  const listing = JSON.stringify([location.hash, waiting, decided, [...stale]]);
  if (listing === listed) return;
  listed = listing;
  const focused = nav.querySelector<HTMLAnchorElement>("a:focus")?.href;
  fill(workspace, `${root.split("/").at(-1)}/`);
  fill(
    nav,
    h("div", "pages", link("history", "All plans"), link("audit", "Audit trail")),
    h("h2", {}, `Waiting (${waiting.length})`),
    waiting.map(entry),
    decided.length > 0 && [h("h2", {}, "Earlier"), decided.map(entry)],
  );
  for (const anchor of nav.querySelectorAll("a")) if (anchor.href === focused) anchor.focus();
}

/** The next listing shows what it finds. */
export async function findStale(): Promise<void> {
  stale = new Set(await ask("stale", {}, null));
}
