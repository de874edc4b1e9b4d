import { ABORTED } from "../../protocol/errors.ts";
import { failedReply, noResults, PAGE, type Reply, type Results } from "../../protocol/job.ts";
import type { Line } from "./line.ts";

/**
 * Sends all but the last page of a run's results ahead, each once the host has taken the one before. A run that was
 * cancelled has failed, however it ended: some of its questions went unanswered, or some of its pages unsent.
 */
export async function sendAhead(reply: Reply, line: Line): Promise<Reply> {
  const aborted = (): Reply => ({ ...failedReply(ABORTED), measures: reply.measures });
  let page = noResults();
  let [entries, bytes] = [0, 0];
  for (const key of Object.keys(page) as (keyof Results)[]) {
    for (const item of reply[key]) {
      if (entries >= PAGE.entries || bytes >= PAGE.bytes) {
        const isWanted = await line.ask({ kind: "results", page });
        if (!isWanted) return aborted();
        [page, entries, bytes] = [noResults(), 0, 0];
      }
      (page[key] as unknown[]).push(item);
      entries += key === "changes" || key === "scratch" ? PAGE.entriesPerChange : 1;
      if (item instanceof Uint8Array) bytes += item.length;
    }
  }
  return line.cancelled ? aborted() : { ...reply, ...page };
}
