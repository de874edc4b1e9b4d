import process from "node:process";
import type { Duplex } from "node:stream";
import lifecycle from "readable-stream/lib/internal/streams/destroy.js";
import { errors } from "../shared/checks.ts";

/**
 * readable-stream lets a tick pass between taking writes again after `_construct` and flushing those that waited, so a
 * later write can overtake an earlier one. This does both at once, as Node now does.
 */

type SideState = { constructed: boolean } | undefined;
type Constructing = Duplex & { _readableState: SideState; _writableState: SideState };

/** A duplex stream asks once for each side. */
const waiting = new WeakMap<Constructing, (() => void)[]>();

function setConstructed({ _readableState, _writableState }: Constructing, constructed: boolean): void {
  for (const state of [_readableState, _writableState]) if (state) state.constructed = constructed;
}

function finish(stream: Constructing, error: unknown): void {
  const sides = waiting.get(stream);
  if (!sides) {
    const again = errors().coded(Error, "ERR_MULTIPLE_CALLBACK", "Callback called multiple times");
    lifecycle.errorOrDestroy(stream, error ?? again);
    return;
  }
  waiting.delete(stream);
  setConstructed(stream, true);
  // A `destroy` that came meanwhile waits for this event.
  const resumeDestroy = stream.eventNames().find((name) => typeof name === "symbol" && name.description === "kDestroy");
  if (resumeDestroy) stream.emit(resumeDestroy, error);
  else if (error) lifecycle.errorOrDestroy(stream, error, true);
  else for (const onReady of sides) onReady();
}

lifecycle.construct = (stream: Constructing, onReady) => {
  if (typeof stream._construct !== "function") return;
  setConstructed(stream, false);
  const sides = waiting.get(stream) ?? [];
  waiting.set(stream, sides);
  if (sides.push(onReady) > 1) return;
  const done = (error?: unknown): void => process.nextTick(finish, stream, error);
  process.nextTick(() => {
    try {
      stream._construct?.(done);
    } catch (error) {
      done(error);
    }
  });
};
