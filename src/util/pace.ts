import { setImmediate } from "node:timers/promises";

const SLICE_MS = 10;
const SLICE_ITEMS = 500;
let sliceEnd = 0;

/** Synchronous calls are several times faster. Awaiting this between them keeps the event loop turning. */
export async function pace(): Promise<void> {
  if (performance.now() < sliceEnd) return;
  await setImmediate();
  sliceEnd = performance.now() + SLICE_MS;
}

/** `items` in slices, with `pace` between them, for a loop whose steps are too short to await one by one. */
export async function* paced<Item>(items: readonly Item[]): AsyncGenerator<readonly Item[]> {
  for (let at = 0; at < items.length; at += SLICE_ITEMS) {
    if (at > 0) await pace();
    yield items.slice(at, at + SLICE_ITEMS);
  }
}
