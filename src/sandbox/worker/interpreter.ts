import { ABORTED } from "../../protocol/errors.ts";
import { failedReply, type Job, type NextCell, ownerOf, type Reply } from "../../protocol/job.ts";
import { KeptDescriptors } from "../fs/index.ts";
import type { Row } from "../process/board.ts";
import { copiedBytes } from "./caches.ts";
import { Driver } from "./driver.ts";
import type { Line } from "./line.ts";
import { GuestProcess } from "./process.ts";
import type { Realms } from "./realms.ts";
import { finish, sendAhead } from "./results.ts";
import type { Run } from "./run.ts";

interface Surroundings {
  row: Row;
  realms: Realms;
  /** Undefined if the run is cancelled first. */
  openRun(job: Job, line: Line): Promise<Run | undefined>;
}

/**
 * Serves an interpreter: each cell is a run with its own files and limits, and all have one process. The reply is that
 * of the cell that ended the process.
 */
export async function interpret(job: Job, line: Line, { row, realms, openRun }: Surroundings): Promise<Reply> {
  const descriptors = new KeptDescriptors();
  let main: GuestProcess | undefined;
  let reply: Reply | undefined;
  try {
    for (;;) {
      const next = await line.rest({ kind: "cell", reply }, copiedBytes());
      if (typeof next !== "string") return failedReply(ABORTED);
      const { wasDropped = false, ...cell } = JSON.parse(next) as NextCell;
      descriptors.settle(wasDropped);
      const run = await openRun({ ...job, answers: [], ...cell }, line);
      if (!run) return failedReply(ABORTED);
      run.descriptors = descriptors;
      if (main) main.takeCell(run);
      else main = new GuestProcess(run, run.job, realms.take(ownerOf(job), job.limits.memoryMb));
      try {
        await new Driver(run, line, row).drive(main);
        reply = await finish(run, line);
      } finally {
        run.close();
      }
      if (main.isolate.isDisposed) return reply;
      reply = await sendAhead(reply, line);
    }
  } finally {
    main?.close();
    main?.realm.dispose();
    if (main) realms.giveBack(ownerOf(job), main.realm);
  }
}
