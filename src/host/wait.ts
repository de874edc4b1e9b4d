/** Rejects when the time is up or the caller gives up, even if `work` ignores the signal that it is given. */
export async function withinWait<T>(
  waitMs: number,
  outer: AbortSignal | undefined,
  work: (signal: AbortSignal) => T | Promise<T>,
): Promise<T> {
  outer?.throwIfAborted();
  const controller = new AbortController();
  const { promise: givenUp, reject } = Promise.withResolvers<never>();
  const giveUp = (reason: unknown): void => {
    reject(reason);
    controller.abort(reason);
  };
  const relay = (): void => giveUp(outer?.reason);
  const timer = setTimeout(() => giveUp(new DOMException(`waited ${waitMs} ms`, "TimeoutError")), waitMs);
  outer?.addEventListener("abort", relay);
  try {
    return await Promise.race([givenUp, (async () => work(controller.signal))()]);
  } finally {
    clearTimeout(timer);
    outer?.removeEventListener("abort", relay);
  }
}
