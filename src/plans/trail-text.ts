import type { AuditRecord } from "../ledger/audit.ts";
import { printableLine } from "../util/printable.ts";
import { counted } from "../util/words.ts";

const ORDINARY: Record<string, string> = { person: "A person", host: "The host program" };
/** How a commit's record says that it went ahead on changed inputs. */
export const ACCEPTED = "It accepted changes to";

/** Who decided what and why, as one line that is safe to print. Nothing for a record that is no decision on a plan. */
export function decisionText(record: AuditRecord): string | undefined {
  const text = record.plan === undefined ? undefined : wording(record);
  return text && printableLine(text.trim());
}

function wording({
  kind,
  actor,
  outcome,
  plan,
  action,
  resource,
  reason = "",
  count = 0,
}: AuditRecord): string | undefined {
  const who = Object.hasOwn(ORDINARY, actor) ? ORDINARY[actor] : actor;
  const effect = `${action} ${resource ?? ""}`.trim();
  const because = reason ? `: ${reason}` : ".";
  if (kind === "commit" || kind === "undo") {
    if (outcome === "refused" || outcome === "failed") return `${who} could not ${kind} plan ${plan}${because}`;
    if (kind === "undo") return `${who} undid plan ${plan}.`;
    const what = action === "fs.write" ? counted(count, "file operation") : effect;
    const accepted = reason.includes(ACCEPTED) ? reason.slice(reason.indexOf(ACCEPTED)) : "";
    return `${who} committed ${what} of plan ${plan}. ${accepted}`;
  }
  if (kind === "rejection") {
    return `${who} rejected ${action === "fs.write" ? `the change to ${resource}` : effect} in plan ${plan}${because}`;
  }
  if (kind === "discard") return `${who} discarded plan ${plan}${because}`;
  if (kind === "rebase") return `${who} rebased plan ${plan}. ${reason}`;
  if (kind === "prompt") return `Plan ${plan} asked for ${effect}, which was ${outcome}${because}`;
  return undefined;
}
