import { Buffer } from "node:buffer";
import type EventEmitter from "node:events";
import process from "node:process";
import { defer, nextTick } from "../../kernel/loop.ts";
import { host, load } from "../../kernel.ts";
import { Feed } from "../process/feed.ts";
import { callFailed } from "../process/signals.ts";
import { tight } from "../shared/bytes.ts";
import { checkObject, errors } from "../shared/checks.ts";

/** The IPC channel. As in Node, a message is a line of JSON, or else bytes after their length. */

interface Framing {
  encode(message: unknown): string | Uint8Array;
  /** Takes bytes as they come, and gives the messages that they complete. */
  decode(chunk: Buffer): unknown[];
}

const NEWLINE = 10;
const LENGTH_BYTES = 4;

function jsonFraming(): Framing {
  let held: Buffer[] = [];
  return {
    encode: (message) => `${JSON.stringify(message)}\n`,
    decode(chunk) {
      const end = chunk.lastIndexOf(NEWLINE);
      if (end < 0) {
        held.push(chunk);
        return [];
      }
      const lines = Buffer.concat([...held, chunk.subarray(0, end)]).toString();
      held = [chunk.subarray(end + 1)];
      return lines.split("\n").map((line) => JSON.parse(line));
    },
  };
}

function advancedFraming(): Framing {
  const [{ serialize }, { deserialize }] = [load("node/v8/serialize"), load("node/v8/deserialize")];
  let held: Buffer[] = [];
  let [size, needed] = [0, LENGTH_BYTES];
  return {
    encode(message) {
      const body = serialize(message);
      const frame = Buffer.concat([Buffer.alloc(LENGTH_BYTES), body]);
      frame.writeUInt32BE(body.length);
      return tight(frame);
    },
    decode(chunk) {
      held.push(chunk);
      size += chunk.length;
      if (size < needed) return [];
      const messages: unknown[] = [];
      let rest = Buffer.concat(held);
      const frameBytes = (): number => LENGTH_BYTES + (rest.length < LENGTH_BYTES ? 0 : rest.readUInt32BE(0));
      for (needed = frameBytes(); rest.length >= needed; needed = frameBytes()) {
        messages.push(deserialize(rest.subarray(LENGTH_BYTES, needed)));
        rest = rest.subarray(needed);
      }
      [held, size] = [[rest], rest.length];
      return messages;
    },
  };
}

function checkMessage(message: unknown, handle: unknown, options: unknown): void {
  if (options !== undefined) checkObject(options, "options");
  if (message === undefined) throw errors().missing("message");
  if (!["string", "object", "number", "boolean"].includes(typeof message)) {
    throw errors().wrongType("message", "one of type string, object, number, or boolean", message);
  }
  if (handle) throw errors().coded(TypeError, "ERR_INVALID_HANDLE_TYPE", "This handle type cannot be sent");
}

type Peer = EventEmitter & { connected?: boolean; channel?: unknown };

/** Gives a child, or `process`, its `send`, `disconnect` and their events. */
export function openChannel(peer: Peer, fd: number, serialization: unknown): Feed {
  const framing = serialization === "advanced" ? advancedFraming() : jsonFraming();
  /** Messages wait for the first listener. */
  const unheard: unknown[] = [];
  const deliver = (message: unknown): void => {
    const command = (message as { cmd?: unknown } | null)?.cmd;
    if (typeof command === "string" && /^NODE_./.test(command)) peer.emit("internalMessage", message, undefined);
    else if (!peer.emit("message", message, undefined)) unheard.push(message);
  };
  const feed = new Feed(fd, {
    push(chunk: Buffer | null) {
      if (!chunk) disconnect();
      else feed.start();
      for (const message of chunk ? framing.decode(chunk) : []) nextTick(() => deliver(message));
      return true;
    },
  });
  const disconnect = (): void => {
    Object.assign(peer, { connected: false, channel: null });
    feed.stop();
    host("process", "close", fd);
    nextTick(() => peer.emit("disconnect"));
  };
  peer.on("newListener", (event) => {
    if (event === "message") for (const message of unheard.splice(0)) nextTick(() => deliver(message));
  });
  Object.assign(peer, {
    connected: true,
    channel: { fd, ref: () => feed.ref(true), unref: () => feed.ref(false) },
    send(message: unknown, ...rest: unknown[]): boolean {
      const at = rest.findIndex((argument) => typeof argument === "function");
      const [callback] = (at < 0 ? [] : rest.splice(at)) as ((error: Error | null) => void)[];
      checkMessage(message, rest[0], rest[1]);
      const outcome = peer.connected ? host("process", "write", fd, framing.encode(message)) : "closed";
      if (outcome === "taken" || outcome === "full") {
        if (callback) defer(() => callback(null));
        return outcome === "taken";
      }
      const error =
        outcome === "closed"
          ? errors().coded(Error, "ERR_IPC_CHANNEL_CLOSED", "Channel closed")
          : callFailed("write", "EPIPE", 32);
      nextTick(() => (callback ? callback(error) : peer.emit("error", error)));
      return false;
    },
    disconnect(): void {
      if (peer.connected) disconnect();
      else peer.emit("error", errors().coded(Error, "ERR_IPC_DISCONNECTED", "IPC channel is already disconnected"));
    },
  });
  feed.start();
  return feed;
}

/** In the child, the channel keeps the process alive only while something listens to it. */
export function connectToParent(fd: number, serialization: unknown): void {
  const feed = openChannel(process as Peer, fd, serialization);
  const events: unknown[] = ["message", "disconnect"];
  feed.ref(false);
  process.on("newListener", (event) => events.includes(event) && feed.ref(true));
  process.on("removeListener", (event) => {
    if (events.includes(event)) feed.ref(process.listenerCount("message") + process.listenerCount("disconnect") > 0);
  });
}
