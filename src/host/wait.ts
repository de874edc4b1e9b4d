/** Rejects when the time is up or the caller gives up, even if `work` ignores the signal that it is given. */
export async function withinWait<T>(
  waitMs: number,
  outer: AbortSignal | undefined,
  work: (signal: AbortSignal) => T | Promise<T>,
): Promise<T> {
  outer?.throwIfAborted();
  const controller = new AbortController();
  return boundedBy(waitMs, outer, controller, (async () => work(controller.signal))());
}

/** The same for work that has begun. `controller` is aborted as the wait is given up. */
export function boundedBy<T>(
  waitMs: number,
  outer: AbortSignal | undefined,
  controller: AbortController,
  work: PromiseLike<T>,
): Promise<T> {
  return new Promise((resolve, reject) => {
    const ending =
      <Value>(settle: (value: Value) => void) =>
      (value: Value): void => {
        clearTimeout(timer);
        outer?.removeEventListener("abort", relay);
        settle(value);
      };
    const giveUp = ending((reason: unknown) => {
      reject(reason);
      controller.abort(reason);
    });
    const relay = (): void => giveUp(outer?.reason);
    const timer = setTimeout(() => giveUp(new DOMException(`waited ${waitMs} ms`, "TimeoutError")), waitMs);
    outer?.addEventListener("abort", relay);
    work.then(ending(resolve), ending(reject));
    if (outer?.aborted) relay();
  });
}
