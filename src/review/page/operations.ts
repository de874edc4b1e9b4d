import type { NumberedOperation, PlanView } from "../../index.ts";
import { counted } from "../../util/words.ts";
import { reject } from "./decisions.ts";
import { diffView } from "./diff.ts";
import { button, fill, h } from "./dom.ts";
import { ask } from "./server.ts";

const PAGE = 50;
const OPEN_AT_FIRST = 8;

export interface OperationList {
  element: HTMLElement;
  /** Narrows the list to these numbers. */
  showOnly(numbers: number[]): void;
}

function operationView(plan: PlanView, operation: NumberedOperation, index: number, canReject: boolean): HTMLElement {
  const { n, kind, text, input, edited = false } = operation;
  const body = h("div");
  const load = async (): Promise<void> => {
    if (kind === "effect") return fill(body, h("pre", "note", JSON.stringify(input, null, 2)));
    const [diff = { hunks: [] }] = await ask("diffs", { id: plan.id, n });
    fill(body, diffView(diff));
  };
  const open = index < OPEN_AT_FIRST && (edited || ["create", "overwrite", "effect"].includes(kind));
  const details = h(
    "details",
    { open },
    h("summary", {}, h("span", "n", `${n}`), h("span", `code ${kind}`, text)),
    body,
  );
  details.addEventListener("toggle", load, { once: true });
  const label = { ariaLabel: `Reject step ${n}`, ariaKeyShortcuts: "x" };
  return h("li", {}, details, canReject && button("Reject", () => reject(plan, operation), label));
}

/** One page at a time, and a diff only once it is opened, so that the plan's size does not matter. */
export function operationList(plan: PlanView, canReject: boolean): OperationList {
  const list = h("ol", "operations");
  const count = h("span", { className: "quiet", ariaLive: "polite" });
  const search = h("input", {
    type: "search",
    placeholder: "Filter steps",
    ariaLabel: "Filter steps",
    ariaKeyShortcuts: "/",
  });
  const previous = button("Previous", () => show(shown, first - PAGE));
  const next = button("Next", () => show(shown, first + PAGE));
  const everything = button("Show all", () => show(plan.operations));
  let shown = plan.operations;
  let first = 0;

  function show(operations: NumberedOperation[], from = 0): void {
    [shown, first] = [operations, from];
    const page = shown.slice(first, first + PAGE);
    const isWhole = shown.length === plan.operations.length;
    if (shown === plan.operations) search.value = "";
    fill(
      list,
      page.map((operation, index) => operationView(plan, operation, index, canReject)),
    );
    const range = shown.length > PAGE ? `${first + 1}–${first + page.length} of ` : "";
    fill(count, `${range}${counted(shown.length, isWhole ? "step" : "matching step")}`);
    everything.hidden = isWhole;
    previous.hidden = next.hidden = shown.length <= PAGE;
    previous.disabled = first === 0;
    next.disabled = first + PAGE >= shown.length;
  }

  search.oninput = () =>
    show(plan.operations.filter(({ text }) => text.toLowerCase().includes(search.value.toLowerCase())));
  show(shown);
  return {
    element: h(
      "section",
      {},
      h("div", "toolbar", h("h2", {}, "The plan"), count, everything, search, previous, next),
      list,
    ),
    showOnly(numbers) {
      show(numbers.flatMap((n) => plan.operations[n - 1] ?? []));
      list.querySelector("summary")?.focus();
    },
  };
}
