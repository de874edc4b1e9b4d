import net from "node:net";
import { encodeFrame, FrameReader, type ToSandbox, WIRE_FD } from "../../protocol/frames.ts";
import { claimedRows, createBoard, Row } from "./board.ts";
import { createOutputBuffer, OutputReader } from "./output-buffer.ts";
import { Pool } from "./pool.ts";
import { EXTRA_THREADS, type ProcessSetting } from "./setting.ts";
import { Watchdog } from "./watchdog.ts";

/** The sandbox process's main thread: it passes messages between the host and the pool, and keeps watch. */

/** How long a dying process waits for the host to read what it has sent. A guest may be taking memory meanwhile. */
const LAST_WORDS_MS = 20;

// `process.exit()` waits for workers, and one may be stuck in a guest.
function die(): void {
  process.kill(process.pid, "SIGKILL");
}

function crash(error: unknown): void {
  console.error(error);
  die();
}

process.on("uncaughtException", crash);

const setting: ProcessSetting = JSON.parse(process.argv[2] as string);
const emptyEnvironment = Object.keys(process.env).length === 0;
const permissionModel = process.permission?.has("fs.write") === false && !process.permission.has("child");
if (setting.timeZone !== undefined) process.env.TZ = setting.timeZone;

const maxThreads = setting.threads * (1 + EXTRA_THREADS);
const board = createBoard(maxThreads);
const rows = Array.from({ length: maxThreads }, (_, index) => new Row(board, index));
const outputs = rows.map(createOutputBuffer);
const outputReaders = outputs.map((buffer) => new OutputReader(buffer));
const pool = new Pool({ ...setting, board, outputs }, rows, {
  send,
  rest: (id, fileBytes) => watchdog.rest(id, fileBytes),
  isSlow: (id) => watchdog.isSlow(id),
});
const wire = new net.Socket({ fd: WIRE_FD });
const watchdog: Watchdog = new Watchdog(rows, {
  poll: send,
  tell: (message) => send(encodeFrame(message)),
  die(lastWords) {
    send(encodeFrame(lastWords), die);
    setTimeout(die, LAST_WORDS_MS);
  },
});

/** Sends all that guests have printed, and then the frame, so that the host learns of both in their order. */
function send(frame?: Uint8Array, onSent?: () => void): void {
  wire.cork();
  for (const reader of outputReaders.slice(0, claimedRows(board))) {
    for (const [id, writes] of reader.take()) wire.write(encodeFrame({ type: "output", id, writes }));
  }
  if (frame) wire.write(frame, onSent);
  wire.uncork();
}

function receive(message: ToSandbox): void {
  if (message.type === "forget") {
    pool.forget(message);
    return;
  }
  if (message.type !== "run") {
    watchdog.wake(message.id);
    if (message.type === "cancel") watchdog.cancel(message.id, message.graceMs);
    pool.tell(message);
    return;
  }
  pool.run(message).then((frame) => {
    if (watchdog.isUnsound()) return;
    send(frame);
    watchdog.forget(message.id);
  }, crash);
  watchdog.watch(message.id, message.job.limits);
}

const reader = new FrameReader((message) => receive(message as ToSandbox));
wire.on("data", (chunk: Buffer) => reader.push(chunk));
// The wire closes however the host ends, so there is never an orphan.
wire.on("close", die).on("error", die);
send(encodeFrame({ type: "started", confinement: { emptyEnvironment, permissionModel } }));
