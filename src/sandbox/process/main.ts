import net from "node:net";
import { encodeFrame, FrameReader, type ToSandbox, WIRE_FD } from "../../protocol/frames.ts";
import { createBoard, Row } from "./board.ts";
import { Pool } from "./pool.ts";
import type { ProcessSetting } from "./setting.ts";
import { Watchdog } from "./watchdog.ts";

/** The sandbox process's main thread: it passes messages between the host and the pool, and keeps watch. */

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

const board = createBoard(setting.threads);
const rows = Array.from({ length: setting.threads }, (_, index) => new Row(board, index));
const pool = new Pool({ ...setting, board }, rows, send);
const wire = new net.Socket({ fd: WIRE_FD });
const watchdog = new Watchdog(rows, pulse, (lastWords) => {
  send(encodeFrame(lastWords));
  die();
});

function send(frame: Uint8Array): void {
  wire.write(frame);
}

function pulse(): void {
  send(encodeFrame({ type: "pulse" }));
}

function receive(message: ToSandbox): void {
  if (message.type !== "run") {
    if (message.type === "cancel") watchdog.cancel(message.id);
    pool.tell(message);
    return;
  }
  pool.run(message).then((frame) => {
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
