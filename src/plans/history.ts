import type { Environment } from "../host/environment.ts";
import { prune as pruneLedger } from "../ledger/prune.ts";
import { MB } from "../protocol/limits.ts";
import { exclusively } from "./recovery.ts";
import { decisionText } from "./trail-text.ts";
import type { AuditRecord, LogFilter, PruneOptions, PruneReport } from "./types.ts";

const DAY_MS = 86_400_000;
const KEPT_DAYS = 30;

export function log({ ledger }: Environment, filter: LogFilter = {}): AuditRecord[] {
  const [since, until] = [filter.since, filter.until].map((time) =>
    time === undefined ? time : new Date(time).getTime(),
  );
  return ledger.trail.read({ ...filter, since, until }).map((record) => {
    const text = decisionText(record);
    return text ? { ...record, text } : record;
  });
}

export function prune(environment: Environment, options: PruneOptions = {}): Promise<PruneReport> {
  const { olderThanDays = KEPT_DAYS, maxMb = Number.POSITIVE_INFINITY, dryRun = false } = options;
  return exclusively(environment, () =>
    pruneLedger(environment.ledger, Date.now() - olderThanDays * DAY_MS, maxMb * MB, dryRun),
  );
}
