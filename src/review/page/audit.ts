import type { AuditRecord } from "../../index.ts";
import { printableLine } from "../../util/printable.ts";
import { counted } from "../../util/words.ts";
import { type Child, fill, h, planLink, time } from "./dom.ts";
import { paged } from "./lazy.ts";
import { ask } from "./server.ts";

const FILTERS = { actor: "Actor", action: "Action or kind", plan: "Plan" };
const VERBS: Record<string, string> = {
  run: "ran",
  query: "called",
  refusal: "was refused",
  prompt: "asked for",
  try: "tried",
  effect: "performed",
};

/** A decision on a plan comes in words already. */
export function sentenceOf({
  text,
  kind,
  actor,
  action,
  resource,
  outcome,
  reason,
  rule,
  count = 1,
}: AuditRecord): string {
  if (text) return text;
  const what = [actor === "person" ? "A person" : actor, VERBS[kind] ?? `(${kind})`, kind !== "run" && action, resource]
    .filter(Boolean)
    .join(" ");
  const how = [count > 1 && counted(count, "time"), outcome].filter(Boolean).join(", ");
  const why = [rule && kind === "refusal" && `[${rule}]`, reason];
  return printableLine([how ? `${what} (${how}).` : `${what}.`, ...why].filter(Boolean).join(" "));
}

export function trailLink(plan: string): HTMLElement {
  return h("a", { href: `#audit/${plan}` }, "See its whole audit trail");
}

function recordView(record: AuditRecord): HTMLElement {
  const { at, kind, plan, outcome = "" } = record;
  const tone = ["refused", "failed", "denied"].includes(outcome) ? "bad" : kind;
  return h(
    "article",
    "entry",
    time(at),
    h("p", {}, h("span", `badge ${tone}`, kind), " ", sentenceOf(record)),
    plan && h("span", "code", planLink(plan)),
  );
}

export function auditView(plan = ""): Child {
  const records = h("div", "audit");
  const load = (): void => {
    const filter = Object.fromEntries(fields.filter(({ value }) => value).map(({ name, value }) => [name, value]));
    // Records that come while the person reads would shift the pages.
    let until: string | undefined;
    const page = async (offset: number): Promise<AuditRecord[]> => {
      const found = await ask("log", { offset, until, filter });
      until ??= found[0]?.at;
      return found;
    };
    fill(records, paged(page, recordView));
  };
  const fields = Object.entries(FILTERS).map(([name, label]) =>
    h("input", {
      type: "search",
      name,
      value: name === "plan" ? plan : "",
      placeholder: label,
      ariaLabel: label,
      ariaKeyShortcuts: name === "actor" ? "/" : null,
      oninput: load,
    }),
  );
  load();
  return [h("header", {}, h("h1", {}, "Audit trail"), h("div", "actions", fields)), records];
}
