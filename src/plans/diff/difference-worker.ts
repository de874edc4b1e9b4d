import { parentPort } from "node:worker_threads";
import { difference } from "./difference.ts";

/** The thread behind plans/diff/difference-thread.ts. A body goes back as bytes, which cross without a copy. */

parentPort?.on("message", ([old, now, timeMs]: Parameters<typeof difference>) => {
  const found = difference(old, now, timeMs);
  const body = new TextEncoder().encode(found.body);
  parentPort?.postMessage({ ...found, body }, [body.buffer]);
});
