import { trailLink } from "./audit.ts";
import { type Child, h, planLink, statusBadge, time } from "./dom.ts";
import { paged } from "./lazy.ts";
import { ask, type Output } from "./server.ts";

function planView(plan: Output<"history">[number]): HTMLElement {
  const { id, title, status, summary, actor, createdAt, decisions, hasMore } = plan;
  return h(
    "article",
    "entry",
    time(createdAt),
    h(
      "div",
      {},
      h("p", {}, planLink(id, h("strong", {}, title || id)), " ", statusBadge(status)),
      h("p", "quiet", `By ${actor}: ${summary}`),
      decisions.map(({ at, text }) => h("p", {}, text, " ", h("span", "quiet", time(at)))),
      hasMore && trailLink(id),
    ),
  );
}

export function historyView(): Child {
  const plans = paged((offset) => ask("history", { offset }), planView);
  return [h("header", {}, h("h1", {}, "All plans")), plans];
}
