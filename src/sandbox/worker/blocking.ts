import { type MessagePort, receiveMessageOnPort } from "node:worker_threads";
import { encodeFrame } from "../../protocol/frames.ts";
import type { Question } from "../../protocol/job.ts";
import { clock, type Row } from "../process/board.ts";
import type { FromWorker, ToWorker } from "../process/pool.ts";
import type { Line } from "./line.ts";

/** Below zero, apart from those of a line's own questions. */
let lastSerial = 0;

/**
 * Asks the host from inside a guest's synchronous call, and holds the thread as a slow disk would. The answer is
 * undefined if the run is cancelled or its deadline passes first.
 */
export function askAndWait(question: Question, line: Line, port: MessagePort, row: Row): unknown {
  const serial = --lastSerial;
  port.postMessage({ frame: encodeFrame({ type: "ask", id: line.id, serial, question }) } satisfies FromWorker);
  while (!line.cancelled && clock() <= row.deadline) {
    const heard = row.rings;
    const message: ToWorker | undefined = receiveMessageOnPort(port)?.message;
    if (!message) row.awaitRing(heard, row.deadline - clock());
    else if (message.type === "answer" && message.serial === serial) return message.answer;
    else port.emit("message", message);
  }
  return undefined;
}
