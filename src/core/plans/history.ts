import { prune as pruneLedger } from "../../ledger/prune.ts";
import { misuse } from "../../protocol/errors.ts";
import { MB } from "../../protocol/limits.ts";
import { checkCounts, checkKeys } from "../options.ts";
import type { Environment } from "../types.ts";
import { exclusively } from "./recovery.ts";
import type { AuditRecord, LogFilter, PruneOptions, PruneReport } from "./types.ts";

const DAY_MS = 86_400_000;
const KEPT_DAYS = 30;

export function log({ ledger }: Environment, filter: LogFilter = {}): AuditRecord[] {
  checkKeys(filter, ["actor", "action", "kind", "plan", "since", "until", "limit"]);
  checkCounts({ limit: filter.limit });
  const timeOf = (name: "since" | "until"): number | undefined => {
    const given = filter[name];
    const time = given === undefined ? undefined : new Date(given).getTime();
    return Number.isNaN(time) ? misuse(`${name} must be a time, such as 2030-01-31 or 2030-01-31T09:00:00Z.`) : time;
  };
  return ledger.trail.read({ ...filter, since: timeOf("since"), until: timeOf("until") });
}

export function prune(environment: Environment, options: PruneOptions = {}): Promise<PruneReport> {
  checkKeys(options, ["olderThanDays", "maxMb", "dryRun"]);
  const { olderThanDays = KEPT_DAYS, maxMb = Number.POSITIVE_INFINITY, dryRun = false } = options;
  if (![olderThanDays, maxMb].every((value) => typeof value === "number" && value >= 0)) {
    misuse("olderThanDays and maxMb must be numbers, 0 or more.");
  }
  return exclusively(environment, () =>
    pruneLedger(environment.ledger, Date.now() - olderThanDays * DAY_MS, maxMb * MB, dryRun),
  );
}
