import type { AuditRecord } from "../../index.ts";
import { type Child, fill, h, time } from "./dom.ts";
import { ask } from "./server.ts";

const COLUMNS = ["When", "What", "Actor", "Action", "Outcome", "Why"];

function recordView(record: AuditRecord): HTMLElement {
  const { at, kind, actor, authority, action, resource, risk, outcome, count = 1, rule, reason, plan } = record;
  const cells: Child[] = [
    time(at),
    [h("span", `badge ${kind}`, kind), count > 1 && ` ×${count}`],
    [actor, h("div", "quiet", authority)],
    [h("span", "code", action, " ", resource), risk !== undefined && h("div", "quiet", `risk ${risk}`)],
    [outcome, plan && h("div", {}, h("a", { href: `#${plan}`, className: "code" }, plan))],
    [rule && h("div", "code quiet", rule), reason],
  ];
  return h(
    "tr",
    {},
    cells.map((cell) => h("td", {}, cell)),
  );
}

export async function auditView(): Promise<Child> {
  const body = h("tbody");
  const load = async (): Promise<void> => {
    const records = await ask("log", { actor: actor.value || undefined, action: action.value || undefined });
    fill(body, records.reverse().map(recordView));
  };
  const actor = h("input", {
    type: "search",
    placeholder: "Actor",
    ariaLabel: "Actor",
    ariaKeyShortcuts: "/",
    onchange: load,
  });
  const action = h("input", {
    type: "search",
    placeholder: "Action or kind",
    ariaLabel: "Action or kind",
    onchange: load,
  });
  await load();
  return [
    h(
      "header",
      {},
      h("div", {}, h("h1", {}, "Audit trail"), h("p", "quiet", "The newest 500 entries that match.")),
      h("div", "actions", actor, action),
    ),
    h(
      "table",
      "audit",
      h(
        "thead",
        {},
        h(
          "tr",
          {},
          COLUMNS.map((name) => h("th", {}, name)),
        ),
      ),
      body,
    ),
  ];
}
