const RESOLVED = Promise.resolve();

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
    let isOver = false;
    let timer: NodeJS.Timeout | undefined;
    const end = (): void => {
      isOver = true;
      if (!timer) return;
      clearTimeout(timer);
      outer?.removeEventListener("abort", relay);
    };
    const giveUp = (reason: unknown): void => {
      end();
      reject(reason);
      controller.abort(reason);
    };
    const relay = (): void => giveUp(outer?.reason);
    Promise.resolve(work).then(
      (value) => {
        end();
        resolve(value);
      },
      (reason) => {
        end();
        reject(reason);
      },
    );
    // Work that is done already needs no timer.
    void RESOLVED.then(() => {
      if (isOver) return;
      timer = setTimeout(() => giveUp(new DOMException(`waited ${waitMs} ms`, "TimeoutError")), waitMs);
      outer?.addEventListener("abort", relay);
      if (outer?.aborted) relay();
    });
  });
}
