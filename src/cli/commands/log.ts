import type { Command } from "commander";
import type { AuditRecord, LogFilter, PruneReport } from "../../index.ts";
import { MB } from "../../protocol/limits.ts";
import { printableLine } from "../../util/printable.ts";
import { counted } from "../../util/words.ts";
import { moment, PLAN_ARGUMENT, wholeNumber } from "../arguments.ts";
import { briefly, EXIT, localTime, report, sayFailure, table } from "../output.ts";
import { withRuntime } from "../session.ts";

export function register(program: Command): void {
  program
    .command("log")
    .description("print the audit trail, oldest first")
    .option("--actor <name>", "only this actor's entries")
    .option("--action <name>", "only this action (fs.write, http.*) or kind of entry (run, query, commit)")
    .option("--run <id>", "only the entries of the result with this id")
    .option("--plan <plan>", `only this plan's entries: ${PLAN_ARGUMENT}`)
    .option("--since <time>", "from this date, or this long ago (30m, 2h, 7d)", moment)
    .option("--until <time>", "up to this date, or this long ago", moment)
    .option("--limit <n>", "only the newest so many", wholeNumber)
    .action((filter: LogFilter, command: Command) =>
      withRuntime(command, async (runtime) => {
        const entries = await runtime.log(filter);
        report({ ok: true, entries }, () => (entries.length === 0 ? ["No entries."] : table(entries.map(row))));
      }),
    );

  program
    .command("prune")
    .description("forget old history, after which old commits cannot be undone")
    .option("--older-than <days>", "forget what ended longer ago than this (default: 30)", wholeNumber)
    .option("--max-mb <mb>", "then go on, oldest first, until the ledger is no larger than this", wholeNumber)
    .option("--dry-run", "only say what would be forgotten")
    .action(({ olderThan, ...options }: { olderThan?: number; maxMb?: number; dryRun?: boolean }, command: Command) =>
      withRuntime(command, async (runtime) => {
        const pruned = await runtime.prune({ ...options, olderThanDays: olderThan });
        report({ ...pruned }, () => describePruning(pruned, options.dryRun), pruned.ok ? EXIT.done : EXIT.failed);
        if (pruned.error) sayFailure(pruned.error);
      }),
    );
}

function row({
  at,
  kind,
  actor,
  authority,
  outcome,
  action,
  resource,
  risk,
  count,
  plan,
  rule,
  reason,
  digest,
  usage,
  result,
  text,
}: AuditRecord): string[] {
  const gave = result !== undefined && `gave ${briefly(result)}`;
  const facts = [
    action,
    resource,
    risk && `(risk ${risk})`,
    plan && `plan ${plan}`,
    count !== undefined && count !== 1 && `x${count}`,
    rule && `[${rule}]`,
    reason,
    gave,
    digest && `code ${digest.slice(0, 8)}`,
    usage && `(${usage.cpuMs.toFixed(1)} ms of CPU, ${usage.memoryMb.toFixed(1)} MB)`,
  ];
  const details = text ? [text, gave] : facts;
  // Authority bounds what an actor may ask for. It has no part in a decision, and the built-in actors have it all.
  const who = text || actor === "person" || actor === "host" ? actor : `${actor} (${authority})`;
  return [localTime(at), kind, who, outcome ?? "", details.filter(Boolean).join(" ")].map(printableLine);
}

function describePruning(pruned: PruneReport, dryRun = false): string[] {
  const { plans, auditRecords, notUndoable, bytesBefore, bytesAfter } = pruned;
  const size = (bytes: number): string => `${(bytes / MB).toFixed(1)} MB`;
  const what = `${counted(plans, "plan")} and ${counted(auditRecords, "audit record")}`;
  const commits = notUndoable.map(
    ({ id, committedAt, title }) => `  ${id}  ${localTime(committedAt)}  ${printableLine(title)}`,
  );
  return [
    `${dryRun ? "Would forget" : "Forgot"} ${what}: from ${size(bytesBefore)} to ${size(bytesAfter)}.`,
    ...(commits.length > 0 ? [`These commits ${dryRun ? "could" : "can"} no longer be undone:`, ...commits] : []),
  ];
}
