import { randomUUID } from "node:crypto";
import * as z from "zod";
import { messageOf } from "../../protocol/errors.ts";
import { type Limits, MB, overQuota } from "../../protocol/limits.ts";
import { READ_ONLY } from "../../protocol/refusals.ts";
import { type HostFunction, Refused } from "../functions.ts";
import { withinWait } from "../prompts.ts";
import type { Call, CallOutcome, Environment } from "../types.ts";
import type { Consent } from "./consent.ts";

const DETAIL_LENGTH = 2000;

function failed(code: string, message: string): CallOutcome {
  return { answer: { ok: false, code, message } };
}

/** Checks, gates and answers one call to a host function. It never rejects. */
export async function callFunction(
  environment: Environment,
  call: Call,
  consent: Consent,
  limits: Limits,
): Promise<CallOutcome> {
  try {
    const hostFunction = await environment.functions.get(call.name);
    if (!hostFunction) return failed("NOT_FOUND", `There is no host function '${call.name}'.`);
    const parsed = await hostFunction.input.safeParseAsync(call.input);
    if (!parsed.success) {
      return failed("INVALID_INPUT", `The input to ${call.name} is not valid:\n${z.prettifyError(parsed.error)}`);
    }
    const resource = hostFunction.resource?.(parsed.data) ?? "";
    if ("effect" in hostFunction) return propose(environment, call, hostFunction, resource);

    const { action } = hostFunction;
    const detail = JSON.stringify(call.input)?.slice(0, DETAIL_LENGTH);
    const { verdict, rule, reason } = await consent.authorize(action, resource, call.signal, detail);
    if (verdict !== "allow") throw new Refused({ rule, action, resource, reason });
    const value = JSON.stringify(
      await withinWait(limits.waitMs, call.signal, (signal) =>
        hostFunction.query(parsed.data, {
          actor: call.actor,
          signal,
          authorize: (action, resource) => consent.authorize(action, resource, signal),
        }),
      ),
    );
    if (value?.length > limits.readMb * MB) {
      return failed("QUOTA_EXCEEDED", overQuota(limits, "readMb", `The answer from ${call.name}`));
    }
    return { answer: { ok: true, value } };
  } catch (error) {
    if (error instanceof Refused) {
      return { ...failed("REFUSED_BY_GATE", error.message), refusal: { ...error.refusal, count: 1 } };
    }
    return failed(
      error instanceof DOMException && error.name === "TimeoutError" ? "TIMEOUT" : "QUERY_FAILED",
      messageOf(error),
    );
  }
}

/** A `prompt` on an effect is asked at the commit, with the whole plan in view. */
function propose({ gate }: Environment, call: Call, { action }: HostFunction, resource: string): CallOutcome {
  const { actor, name, input, readOnly } = call;
  const { verdict, rule, reason } = readOnly ? READ_ONLY : gate.check({ actor, action, resource });
  if (verdict === "deny") throw new Refused({ rule, action, resource, reason });
  const key = randomUUID();
  const answer = { ok: true, value: JSON.stringify({ planned: true, key }) } as const;
  return { answer, effect: { key, name, action, resource, input } };
}
