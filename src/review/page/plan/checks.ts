import { signal } from "@preact/signals-core";
import { messageOf } from "../../../protocol/errors.ts";
import { textView } from "../diff/view.ts";
import { button, type Child, h } from "../dom.ts";
import { ask, type Output } from "../server.ts";
import { bound, live } from "../visit.ts";
import type { Review } from "./review.ts";

const TONES = { "not run": "", running: "pending", passed: "good", failed: "bad" };

interface State {
  status: keyof typeof TONES;
  message?: string;
  output?: string;
}

function checkView(review: Review, { name, command }: Output<"show">["checks"][number]): HTMLElement {
  const state = signal<State>({ status: "not run" });
  let running: AbortController | undefined;
  const run = async (): Promise<void> => {
    running = new AbortController();
    const stop = AbortSignal.any([running.signal, review.visit]);
    state.value = { status: "running" };
    state.value = await ask("check", { id: review.id, name }, stop).then(
      ({ error, output }): State => ({ status: error ? "failed" : "passed", message: error?.message, output }),
      (error): State => ({ status: "not run", message: stop.aborted ? "It was stopped." : messageOf(error) }),
    );
  };
  const isRunning = (): boolean => state.value.status === "running";
  const control = bound(
    button("", () => (isRunning() ? running?.abort() : run()), { className: "small" }),
    () => ({
      textContent: isRunning() ? "Stop" : "Run",
      ariaLabel: `${isRunning() ? "Stop" : "Run"} ${name}`,
      disabled: !isRunning() && (review.isStale.value || !review.isIdle.value),
    }),
  );
  const status = bound(h("span", { role: "status" }), () => ({
    className: `badge ${TONES[state.value.status]}`,
    textContent: state.value.status,
  }));
  const result = live(h("div", "output"), () => {
    const { status, message, output } = state.value;
    const printed = output && h("details", { open: status === "failed" }, h("summary", {}, "Output"), textView(output));
    return [message && h("p", {}, message), printed];
  });
  const label = h(
    "span",
    {},
    h("strong", {}, name),
    " ",
    h("span", "code quiet", command.join(" ").replace(/^\/bin\/sh -c /, "")),
  );
  return h("li", {}, status, label, control, result);
}

/** The policy's commands, each tried on a throw-away copy of the workspace with the plan. */
export function checksView(review: Review): Child {
  const items = review.shown.value.checks.map((check) => checkView(review, check));
  const section = h("section", {}, h("h2", {}, "Checks"), h("ul", "rows checks", items));
  return items.length > 0 && bound(section, () => ({ hidden: !review.isOpen.value }));
}
