import type { PlanStatus, PlanView, Validity } from "../../index.ts";
import { counted } from "../../util/words.ts";
import { commit, discard, undo } from "./decisions.ts";
import { button, type Child, h, someOf, time } from "./dom.ts";
import { type OperationList, operationList } from "./operations.ts";
import { ask } from "./server.ts";

const NARRATION_LINES = 12;

export function statusBadge(status: PlanStatus): HTMLElement {
  return h("span", `badge ${status}`, status === "pending" ? "waiting" : status);
}

export async function planView(id: string): Promise<Child> {
  const plan = await ask("show", { id });
  const isOpen = plan.status === "pending" || plan.status === "superseded";
  const validity = isOpen ? await ask("revalidate", { id: plan.id }) : undefined;
  const operations = operationList(plan, isOpen);
  return [
    header(plan, validity),
    validity && [staleness(validity), needs(plan)],
    risks(plan, operations),
    narration(plan),
    operations.element,
  ];
}

function header(plan: PlanView, validity: Validity | undefined): HTMLElement {
  const { id, title, status, actor, createdAt, summary, successor } = plan;
  const actions = validity
    ? [
        button("Discard", () => discard(plan)),
        button("Commit", () => commit(plan, validity), {
          className: "primary",
          ariaKeyShortcuts: "c",
          disabled: validity.changedTargets.length > 0,
        }),
      ]
    : status === "committed" && button("Undo", () => undo(plan), { ariaKeyShortcuts: "u" });
  return h(
    "header",
    {},
    h(
      "div",
      {},
      h("h1", {}, title || "A plan", " ", statusBadge(status)),
      h("p", "summary", summary),
      h("p", "quiet", h("span", "code", id), " · by ", actor, " · ", time(createdAt)),
      successor && h("a", { href: `#${successor}` }, "See the plan that holds the rest"),
    ),
    h("div", "actions", actions),
  );
}

function staleness({ changedTargets, changedInputs }: Validity): Child {
  const banner = (tone: string, headline: string, detail: string, paths: string[]): Child =>
    paths.length > 0 && h("div", `banner ${tone}`, h("div", {}, h("strong", {}, headline), " ", detail, someOf(paths)));
  return [
    banner(
      "bad",
      "Stale.",
      "Files that it would change have changed since. Reject those steps, or run it again.",
      changedTargets,
    ),
    banner("wary", "Its inputs have changed.", "Its work rests on how these paths were before.", changedInputs),
  ];
}

function needs(plan: PlanView): Child {
  const reasons = [
    ...plan.needs.map(({ reason }) => reason),
    ...plan.refusals.map(
      ({ rule, action, resource, count }) => `Refused ${counted(count, "time")}: ${action} ${resource} [${rule}]`,
    ),
  ];
  return (
    reasons.length > 0 &&
    h("div", "banner wary", h("div", {}, h("strong", {}, "This plan needs a person."), someOf(reasons)))
  );
}

function risks(plan: PlanView, { showOnly }: OperationList): Child {
  const items = plan.risks.map(({ severity, message, operations }) =>
    h(
      "li",
      {},
      h("span", `badge ${severity}`, severity),
      h("span", {}, message),
      button(counted(operations.length, "step"), () => showOnly(operations), { className: "link" }),
    ),
  );
  return items.length > 0 && h("section", {}, h("h2", {}, "Risks"), h("ul", "risks", items));
}

/** It says more than the steps do only where it folds a whole folder into a line. */
function narration({ narration, operations }: PlanView): Child {
  const isShorter = narration.length < operations.length;
  return (
    isShorter && h("section", {}, h("h2", {}, "In short"), h("div", "card code", someOf(narration, NARRATION_LINES)))
  );
}
