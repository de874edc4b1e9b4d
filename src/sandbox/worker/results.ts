import { ABORTED } from "../../protocol/errors.ts";
import { failedReply, noResults, PAGE, type Reply, type Results } from "../../protocol/job.ts";
import type { Line } from "./line.ts";
import type { Run } from "./run.ts";

/** How many bodies may await the host's answer. With several, it can write one while it flushes another. */
const BODIES_AHEAD = 4;

/** Finishes a run. Its large files go to the host first, so that the host stores each body while we hash the next. */
export async function finish(run: Run, line: Line): Promise<Reply> {
  const sent = new Set<string>();
  const answers: Promise<unknown>[] = [];
  for (const [digest, bytes] of run.largeBodies()) {
    if (sent.has(digest)) continue;
    sent.add(digest);
    answers.push(line.ask({ kind: "results", page: { ...noResults(), bodies: [bytes] } }));
    const oldest = answers.at(-BODIES_AHEAD);
    if (oldest && !(await run.meter.paused(() => oldest))) break;
  }
  // The reply goes by another port, and could overtake a body.
  if (answers.length > 0) await run.meter.paused(() => Promise.all(answers));
  return run.finish();
}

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
