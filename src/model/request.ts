import { setTimeout as sleep } from "node:timers/promises";
import { withinWait } from "../host/wait.ts";
import type { Failure } from "../protocol/errors.ts";
import { DEFAULT_LIMITS } from "../protocol/limits.ts";
import { attempt, type Outcome } from "./attempt.ts";
import type { Model } from "./providers.ts";
import type { Completion, Question } from "./types.ts";
import { noUsage } from "./usage.ts";

/** After a transient failure. The wait follows `Retry-After`, or else doubles from the first. */
const RETRIES = 2;
const FIRST_WAIT_MS = 2_000;

/** One round trip, with its retries. A failure is a value: `MODEL_ERROR`, `TIMEOUT` or `ABORTED`. */
export async function request(model: Model, question: Question): Promise<Completion> {
  const { deadlineMs = DEFAULT_LIMITS.waitMs, silenceMs = deadlineMs, retries = RETRIES, signal } = question;
  const deadline = performance.now() + deadlineMs;
  const stop = new AbortController();
  const stopped = AbortSignal.any([stop.signal, signal ?? stop.signal]);

  async function attemptUntilSilent(): Promise<Outcome> {
    const silence = setTimeout(() => stop.abort(), silenceMs);
    try {
      const leftMs = deadline - performance.now();
      return await withinWait(leftMs, stopped, () => attempt(model, question, stopped, () => silence.refresh()));
    } finally {
      clearTimeout(silence);
    }
  }

  try {
    for (let attempts = 1; ; attempts++) {
      const outcome = await attemptUntilSilent();
      if (outcome.ok) return outcome;
      const { cause, ...rest } = outcome;
      let message = `${model.id} failed: ${cause}${attempts > 1 ? ` It was tried ${attempts} times.` : ""}`;
      const waitMs = outcome.retryAfterMs ?? FIRST_WAIT_MS * 2 ** (attempts - 1);
      const hasTime = performance.now() + waitMs < deadline;
      if (outcome.kind === "transient" && attempts <= retries && hasTime) {
        await sleep(waitMs, undefined, { signal: stopped });
        continue;
      }
      if (outcome.retryAfterMs && !hasTime) {
        rest.kind = "permanent";
        message += ` It asks for a wait of ${Math.ceil(waitMs / 1000)} s, which would pass the deadline.`;
      }
      return { ...rest, error: { code: "MODEL_ERROR", message } };
    }
  } catch {
    const late = stop.signal.aborted ? `sent nothing for ${silenceMs} ms` : `did not answer within ${deadlineMs} ms`;
    const error: Failure = signal?.aborted
      ? { code: "ABORTED", message: `The request to ${model.id} was cancelled.` }
      : { code: "TIMEOUT", message: `${model.id} ${late}. The limit waitMs sets how long to wait.` };
    return { ok: false, error, kind: "unknown", usage: noUsage() };
  } finally {
    // Closes the connection of an answer that was given up.
    stop.abort();
  }
}
