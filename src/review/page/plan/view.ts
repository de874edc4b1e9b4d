import type { PlanView } from "../../../index.ts";
import { printableLine } from "../../../util/printable.ts";
import { counted } from "../../../util/words.ts";
import { sentenceOf, trailLink } from "../audit.ts";
import { announce } from "../dialogs.ts";
import { button, type Child, fill, h, someOf, statusBadge, time } from "../dom.ts";
import { bound, live } from "../visit.ts";
import { banners } from "./banners.ts";
import { checksView } from "./checks.ts";
import { commit, undo } from "./commit.ts";
import { handovers, places } from "./place.ts";
import { type Review, underWay } from "./review.ts";
import { discard, rebase } from "./revise.ts";
import { StepList } from "./steps.ts";
import { toolbar } from "./toolbar.ts";
import { treeView } from "./tree.ts";

const SHOWN = { narration: 12, records: 5 };

export function showPlan(review: Review, content: HTMLElement, files: HTMLElement): void {
  const { id, plan } = review;
  const handover = handovers.get(id);
  handovers.delete(id);
  const place = places.get(handover?.from ?? id);
  const list = new StepList(review, place);
  review.visit.addEventListener("abort", () => places.set(id, list.place));

  document.title = `${printableLine(plan.title || id)} · safeworld review`;
  fill(
    content,
    header(review),
    h(
      "div",
      {},
      h("p", "summary", plan.summary),
      h("p", "quiet", h("span", "code", id), " · by ", plan.actor, " · ", time(plan.createdAt)),
    ),
    live(h("div", "banners"), () => banners(review, list)),
    risks(plan, list),
    checksView(review),
    live(h("section", "story"), () => historyOf(review)),
    narration(plan),
    h("div", {}, toolbar(review, list), list.element),
  );
  fill(files, h("h2", {}, "Files"), treeView(review, list));
  if (place) list.returnTo(place);
  if (handover) announce("good", handover.message);
}

function header(review: Review): HTMLElement {
  const { id, isOpen, isStale, isIdle, mayCommit, validity } = review;
  const action = (label: string, act: (review: Review) => unknown, isOffered: () => boolean, isPossible = isOffered) =>
    bound(
      button(label, () => act(review), {
        ariaKeyShortcuts: label.charAt(0).toLowerCase(),
        className: `to-${label.toLowerCase()}`,
      }),
      () => ({ hidden: !isOffered(), disabled: !isIdle.value || !isPossible() }),
    );
  const activity = (): string | false =>
    underWay.value[id] ?? (isOpen.value && !validity.value && "Checking the workspace");
  return h(
    "header",
    {},
    h("h1", {}, printableLine(review.plan.title || "A plan")),
    live(h("span"), () => [statusBadge(review.plan.status), " ", isStale.value && h("span", "badge bad", "stale")]),
    h(
      "div",
      "actions",
      live(h("span", { className: "quiet", role: "status" }), () => activity() && `${activity()}…`),
      action("Discard", discard, () => isOpen.value),
      action("Rebase", rebase, () => isStale.value),
      action(
        "Commit",
        commit,
        () => isOpen.value,
        () => mayCommit.value,
      ),
      action("Undo", undo, () => review.plan.status === "committed"),
    ),
  );
}

function risks(plan: PlanView, list: StepList): Child {
  const items = plan.risks.map(({ severity, message, operations }) =>
    h(
      "li",
      {},
      h("span", `badge ${severity}`, severity),
      h("span", {}, message),
      button(counted(operations.length, "step"), () => list.showOnly(operations), { className: "link" }),
    ),
  );
  return items.length > 0 && h("section", {}, h("h2", {}, "Risks"), h("ul", "rows risks", items));
}

/** What has been decided about the plan, or tried with it. */
function historyOf({ id, shown }: Review): Child {
  const records = shown.value.records.filter(({ text, kind }) => text || kind === "try");
  const items = records
    .slice(-SHOWN.records)
    .map((record) => h("article", "entry", time(record.at), h("p", {}, sentenceOf(record))));
  const all = records.length > SHOWN.records && trailLink(id);
  return items.length > 0 && [h("h2", {}, "History"), h("div", {}, items), all];
}

/** The plan's summary by line. It is shown only if it is shorter than the list of steps. */
function narration({ narration, operations }: PlanView): Child {
  const isShorter = narration.length < operations.length;
  return (
    isShorter && h("section", {}, h("h2", {}, "In short"), h("div", "card code", someOf(narration, SHOWN.narration)))
  );
}
