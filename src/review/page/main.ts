import { effect } from "@preact/signals-core";
import { messageOf } from "../../protocol/errors.ts";
import { auditView } from "./audit.ts";
import { announce, notice } from "./dialogs.ts";
import { banner, button, type Child, fill, h } from "./dom.ts";
import { historyView } from "./history.ts";
import { onKey } from "./keys.ts";
import { fetched } from "./lazy.ts";
import { opened, Review } from "./plan/review.ts";
import { showPlan } from "./plan/view.ts";
import { putQuestion } from "./question.ts";
import { ask, outage } from "./server.ts";
import { files, findStale, listPlans, sidebar } from "./sidebar.ts";
import { startVisit } from "./visit.ts";

/**
 * The address's fragment names what is shown: a plan's id, `history`, `audit` or `audit/ID`. A plan on the page follows
 * the workspace and the ledger, but only the reviewer's own decision swaps it for another.
 */

const POLL_MS = 1000;
/** Checking a large plan is work, so the page rests this many times as long as a poll took, up to a bound. */
const REST = { ratio: 4, mostMs: 5000 };

const content = h("main", { tabIndex: -1 });
const alarm = h("div", { id: "alarm", role: "alert" });
let latestPoll = 0;
let nextPollAt = 0;

async function poll(): Promise<void> {
  const [number, start] = [++latestPoll, performance.now()];
  nextPollAt = Number.POSITIVE_INFINITY;
  const listing = ask("plans", {}).then((plans) => {
    if (number !== latestPoll) return;
    if (!location.hash && plans.waiting[0]) location.replace(`#${plans.waiting[0].id}`);
    listPlans(plans);
    putQuestion(plans.question);
  });
  const failure = await Promise.all([listing, opened.value?.follow()]).then(() => undefined, messageOf);
  if (number !== latestPoll) return;
  outage.value = failure;
  nextPollAt = performance.now() + Math.min((performance.now() - start) * REST.ratio, REST.mostMs);
}

/** Checks every plan that waits, in a tenth of the server's time at most. `poll` is what reports an outage. */
async function pollForStale(): Promise<void> {
  const start = performance.now();
  if (!document.hidden && !outage.value) await findStale().catch(() => undefined);
  setTimeout(pollForStale, Math.max(POLL_MS, (performance.now() - start) * 10));
}

function emptyView(): Child {
  return h(
    "div",
    "empty",
    h("h1", {}, "No plan is waiting"),
    h("p", "quiet", "When a run leaves one, it appears here."),
  );
}

function openPlan(id: string, visit: AbortSignal): Child {
  const { element, load } = fetched(async () => {
    const shown = await ask("show", { id });
    if (visit.aborted) return undefined;
    opened.value = new Review(shown, visit);
    showPlan(opened.value, content, files);
    poll();
    return undefined;
  });
  load();
  return element;
}

function navigate(): void {
  const visit = startVisit();
  const [page = "", plan] = location.hash.slice(1).split("/");
  opened.value = undefined;
  document.title = "safeworld review";
  fill(notice);
  fill(files);
  if (page === "audit") fill(content, auditView(plan));
  else if (page === "history") fill(content, historyView());
  else fill(content, page ? openPlan(page, visit) : emptyView());
  content.focus({ preventScroll: true });
  poll();
}

const advice = "If it has stopped, run safeworld review again and open its new address.";
effect(() => fill(alarm, outage.value && banner("bad", `This page may be out of date. ${outage.value} ${advice}`)));
fill(
  document.body,
  button("Skip to the content", () => content.focus(), { className: "skip" }),
  sidebar,
  content,
  h("div", "messages", alarm, notice),
);
history.scrollRestoration = "manual";
addEventListener("unhandledrejection", (event) => {
  event.preventDefault();
  announce("bad", messageOf(event.reason));
});
addEventListener("keydown", onKey);
addEventListener("hashchange", navigate);
setInterval(() => document.hidden || performance.now() < nextPollAt || poll(), POLL_MS);
setTimeout(pollForStale, 2 * POLL_MS);
navigate();
