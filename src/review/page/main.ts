import type { PlanListing } from "../../index.ts";
import { auditView } from "./audit.ts";
import { announce, notice } from "./dialogs.ts";
import { type Child, fill, h } from "./dom.ts";
import { keyHints, onKey } from "./keys.ts";
import { planView, statusBadge } from "./plan.ts";
import { ask, type Output } from "./server.ts";

/** The address's fragment names what is shown: a plan's id, or `audit`. A plan on the page is never swapped for a newer one. */

const POLL_MS = 2000;

const nav = h("nav", { ariaLabel: "Plans" });
const content = h("div", { id: "content", tabIndex: -1 });
let listed = "";
let latestShowing = 0;

function link(to: string, ...children: Child[]): HTMLElement {
  return h("a", { href: `#${to}`, ariaCurrent: location.hash === `#${to}` ? "page" : null }, children);
}

function planLink({ id, title, summary, status }: PlanListing): HTMLElement {
  return link(
    id,
    h("strong", {}, title || id),
    status !== "pending" && statusBadge(status),
    h("span", "quiet", summary),
  );
}

function navView({ root, waiting, decided }: Output<"plans">): Child {
  return [
    h(
      "div",
      "brand",
      h("strong", {}, "safeworld"),
      h("span", { className: "quiet code", title: root }, `${root.split("/").at(-1)}/`),
    ),
    h("h2", {}, `Waiting (${waiting.length})`),
    waiting.map(planLink),
    decided.length > 0 && [h("h2", {}, "Earlier"), decided.map(planLink)],
    h("h2", {}, "History"),
    link("audit", h("strong", {}, "Audit trail")),
    keyHints(),
  ];
}

async function listPlans(): Promise<void> {
  const plans = await ask("plans", {});
  if (!location.hash && plans.waiting[0]) location.replace(`#${plans.waiting[0].id}`);
  // Drawing it again would take the focus away.
  const listing = location.hash + JSON.stringify(plans);
  if (listing !== listed) fill(nav, navView(plans));
  listed = listing;
}

function emptyView(): Child {
  return h(
    "div",
    "empty",
    h("h1", {}, "No plan is waiting"),
    h("p", "quiet", "When a run leaves one, it appears here."),
  );
}

async function show(): Promise<void> {
  const showing = ++latestShowing;
  const place = location.hash.slice(1);
  // Nothing can be decided about the last plan while the next one loads.
  fill(content);
  const [view] = await Promise.all([
    place === "audit" ? auditView() : place ? planView(place) : emptyView(),
    listPlans(),
  ]);
  if (showing !== latestShowing) return;
  fill(content, view);
  content.focus({ preventScroll: true });
}

fill(document.body, nav, h("main", {}, notice, content));
addEventListener("unhandledrejection", (event) => {
  event.preventDefault();
  announce("bad", event.reason.message);
});
addEventListener("keydown", onKey);
addEventListener("hashchange", show);
setInterval(() => document.hidden || listPlans(), POLL_MS);
await show();
