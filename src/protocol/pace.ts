import { setImmediate } from "node:timers/promises";

const SLICE_MS = 10;
let sliceEnd = 0;

/** Synchronous calls are several times faster. Awaiting this between them keeps the event loop turning. */
export async function pace(): Promise<void> {
  if (performance.now() < sliceEnd) return;
  await setImmediate();
  sliceEnd = performance.now() + SLICE_MS;
}
