import { noResults, PAGE, type Reply, type Results } from "../../protocol/job.ts";
import type { Line } from "./line.ts";

/** Sends all but the last page of a run's results ahead, each while the host takes in the one before. */
export async function sendAhead(reply: Reply, line: Line): Promise<Reply> {
  let page = noResults();
  let [entries, bytes] = [0, 0];
  let isWanted: unknown = true;
  sending: for (const key of Object.keys(page) as (keyof Results)[]) {
    for (const item of reply[key]) {
      if (entries >= PAGE.entries || bytes >= PAGE.bytes) {
        const wasWanted = isWanted;
        isWanted = line.ask({ kind: "results", page });
        if (!(await wasWanted)) break sending;
        [page, entries, bytes] = [noResults(), 0, 0];
      }
      (page[key] as unknown[]).push(item);
      entries += key === "changes" || key === "scratch" ? PAGE.entriesPerChange : 1;
      if (item instanceof Uint8Array) bytes += item.length;
    }
  }
  return { ...reply, ...((await isWanted) ? page : noResults()) };
}
