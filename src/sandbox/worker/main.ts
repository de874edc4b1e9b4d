import { MessageChannel, parentPort, receiveMessageOnPort, threadId } from "node:worker_threads";
import { ABORTED } from "../../protocol/errors.ts";
import { encodeFrame } from "../../protocol/frames.ts";
import { failedReply, type Job, ownerOf, type Question, type Reply } from "../../protocol/job.ts";
import { FolderSource } from "../fs/folder-source.ts";
import type { FileSource } from "../fs/source.ts";
import { VolumeSource } from "../fs/volume-source.ts";
import { claimRow, Row } from "../process/board.ts";
import { OutputWriter } from "../process/output-buffer.ts";
import type { Assignment, FromWorker, Hello, ToWorker } from "../process/pool.ts";
import { forgetCopies, gateFor, replicaFor } from "./caches.ts";
import { Driver } from "./driver.ts";
import { interpret } from "./interpreter.ts";
import { setting } from "./ivm.ts";
import { Line } from "./line.ts";
import { GuestProcess } from "./process.ts";
import { Queries } from "./queries.ts";
import { Realms } from "./realms.ts";
import { finish, sendAhead } from "./results.ts";
import { Run } from "./run.ts";

/** A Piscina worker. It holds many runs, of which one executes while the rest wait for a timer or the host. */

const rowIndex = claimRow(setting.board);
const row = new Row(setting.board, rowIndex);
const realms = new Realms(row);
const lines = new Map<number, Line>();

const { port1: port, port2 } = new MessageChannel();
port.on("message", receive);
parentPort?.postMessage({ threadId, row: rowIndex, port: port2 } satisfies Hello, [port2]);

const output = new OutputWriter(setting.outputs[rowIndex] as SharedArrayBuffer, () =>
  port.postMessage({} satisfies FromWorker),
);

function receive(message: ToWorker): void {
  if (message.type === "forget") {
    realms.forget(message.runtime);
    forgetCopies(message.runtime);
  } else lines.get(message.id)?.receive(message);
}

function poll(): void {
  for (let next = receiveMessageOnPort(port); next; next = receiveMessageOnPort(port)) receive(next.message);
}

function sourceFor({ workspace }: Job, line: Line): FileSource {
  if (!workspace.inMemory) return new FolderSource(setting.root as string);
  return new VolumeSource((question) => line.askAndWait(question));
}

/** Undefined if the run is cancelled first. */
async function openRun(job: Job, line: Line): Promise<Run | undefined> {
  const ask = (question: Question): Promise<unknown> => line.ask(question);
  const gate = await gateFor(job, ask);
  const replica = job.workbench && (await replicaFor(job.workspace.id, job.workbench, ask));
  if (!gate || line.cancelled) return undefined;
  return new Run(job, gate, sourceFor(job, line), replica, new Queries(line), (fd, data) =>
    output.write(line.id, fd, data),
  );
}

async function perform({ job, isHome }: Assignment, line: Line): Promise<Reply> {
  if (job.lasting) return interpret(job, line, { row, realms, openRun });
  const run = await openRun(job, line);
  if (!run) return failedReply(ABORTED);
  const realm = realms.take(ownerOf(job), job.limits.memoryMb);
  const main = new GuestProcess(run, job, realm);
  try {
    await new Driver(run, line, row).drive(main);
    return await finish(run, line);
  } finally {
    main.close();
    run.close();
    realms.giveBack(ownerOf(job), realm, isHome);
  }
}

export default async function work(assignment: Assignment): Promise<Uint8Array> {
  const { id } = assignment;
  const line = new Line(id, port, row, poll);
  lines.set(id, line);
  try {
    return encodeFrame({ type: "reply", id, reply: await sendAhead(await perform(assignment, line), line) });
  } finally {
    lines.delete(id);
  }
}
