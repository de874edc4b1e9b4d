import { setImmediate } from "node:timers/promises";

const SLICE_MS = 10;
let sliceEnd = 0;

/**
 * Synchronous file calls are several times faster. Awaiting this between them keeps the event loop turning.
 * True if it paused.
 */
export async function pace(): Promise<boolean> {
  if (performance.now() < sliceEnd) return false;
  await setImmediate();
  sliceEnd = performance.now() + SLICE_MS;
  return true;
}
