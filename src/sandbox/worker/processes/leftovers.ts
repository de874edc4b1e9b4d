import { clipped } from "../../../util/words.ts";
import type { ProcessRecord } from "./record.ts";

/** How long intervals go on once nothing else is waited for, beyond the longest of their periods. */
const FAIR_TURN_MS = 1000;
const MAX_COMMAND_LENGTH = 200;

/** Tells when the processes that outlive a run's first one have no more work to do. */
export class Leftovers {
  /** Since when they have waited for nothing but intervals. */
  #quietSince: number | undefined;

  /** A timer that is due after `horizon` is not waited for. */
  canOnlyWait(records: Iterable<ProcessRecord>, awaitsHost: boolean, now: number, horizon: number): boolean {
    let [isBusy, awaitsTimer, nextAt, longestMs] = [false, false, Number.POSITIVE_INFINITY, 0];
    for (const record of records) {
      const readyAt = record.readyAt();
      if (record.timeout && record.timeout.at <= horizon) awaitsTimer = true;
      if (readyAt > horizon) continue;
      if (readyAt === 0) isBusy = true;
      else if (record.periodMs === undefined) awaitsTimer = true;
      nextAt = Math.min(nextAt, readyAt);
      longestMs = Math.max(longestMs, record.periodMs ?? 0);
    }
    if (awaitsHost || awaitsTimer) this.#quietSince = undefined;
    // What an interval's own task does is part of its turn, so being busy does not start that anew.
    else if (!isBusy) this.#quietSince ??= now;
    return !isBusy && this.#quietSince !== undefined && nextAt > this.#quietSince + longestMs + FAIR_TURN_MS;
  }
}

export function dismissalOf({ pid, job }: ProcessRecord): string {
  const command = clipped(job.argv.join(" ").replace(/[\s\p{Cc}]+/gu, " "), MAX_COMMAND_LENGTH);
  return `safeworld: ended process ${pid} (${command}), which was still waiting after the script had ended.\n`;
}
