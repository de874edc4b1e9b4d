import { randomUUID } from "node:crypto";
import * as z from "zod";
import type { Decision } from "../gate/types.ts";
import { ALLOWANCE, type Allowance, Exhausted, type MeteredContext } from "../host/allowance.ts";
import type { Environment } from "../host/environment.ts";
import { type CallContext, type HostFunction, Refused } from "../host/functions.ts";
import { withinWait } from "../host/wait.ts";
import { messageOf } from "../protocol/errors.ts";
import { type Limits, MB, overQuota } from "../protocol/limits.ts";
import { READ_ONLY } from "../protocol/refusals.ts";
import type { Consent } from "./consent.ts";
import type { Call, CallOutcome } from "./types.ts";

const DETAIL_LENGTH = 2000;
/** A resource goes into refusals, prompts and the audit trail. */
const MAX_RESOURCE_LENGTH = 8192;
const ISSUES_SHOWN = 10;
/** Otherwise zod builds an issue for each fault in each item of a list, which takes seconds on a long one. */
const FIRST_FAULT: z.core.ParseContextInternal<z.core.$ZodIssue> = { abortEarly: true };

export function failed(code: string, message: string): CallOutcome {
  return { answer: { ok: false, code, message } };
}

export function outcomeOf(error: unknown): CallOutcome {
  if (error instanceof Refused) {
    return { ...failed("REFUSED_BY_GATE", error.message), refusal: { ...error.refusal, count: 1 } };
  }
  if (error instanceof Exhausted) return failed("QUOTA_EXCEEDED", error.message);
  const timedOut = error instanceof DOMException && error.name === "TimeoutError";
  return failed(timedOut ? "TIMEOUT" : "QUERY_FAILED", messageOf(error));
}

/** Checks, gates and answers one call to a host function. It never rejects. */
export async function callFunction(
  environment: Environment,
  call: Call,
  consent: Consent,
  limits: Limits,
  allowance?: Allowance,
): Promise<CallOutcome> {
  const invalid = (why: string): CallOutcome =>
    failed("INVALID_INPUT", `The input to ${call.name} is not valid:\n${why.slice(0, DETAIL_LENGTH)}`);
  const { actor, run } = call;
  const recorded = (action: string, resource: string, decision: Decision): Decision => {
    const entry = { kind: "query", actor, run, action, resource, rule: decision.rule };
    if (decision.verdict === "allow") environment.ledger.audit(entry, environment.gate);
    return decision;
  };
  try {
    const hostFunction = await environment.functions.get(call.name);
    if (!hostFunction) return failed("NOT_FOUND", `There is no host function '${call.name}'.`);
    const parsed = await hostFunction.input.safeParseAsync(call.input, FIRST_FAULT);
    if (!parsed.success) return invalid(z.prettifyError({ issues: parsed.error.issues.slice(0, ISSUES_SHOWN) }));
    const resource = hostFunction.resource?.(parsed.data) ?? "";
    if (resource.length > MAX_RESOURCE_LENGTH) {
      return invalid(`It names a resource of more than ${MAX_RESOURCE_LENGTH} characters.`);
    }
    if ("effect" in hostFunction) return propose(environment, call, hostFunction, resource);

    const { action } = hostFunction;
    const detail = JSON.stringify(call.input)?.slice(0, DETAIL_LENGTH);
    const { verdict, rule, reason } = recorded(
      action,
      resource,
      await consent.authorize(action, resource, call.signal, detail),
    );
    if (verdict !== "allow") throw new Refused({ rule, action, resource, reason });
    const value = JSON.stringify(
      await withinWait(limits.waitMs, call.signal, (signal) => {
        const authorize: CallContext["authorize"] = async (action, resource) =>
          recorded(action, resource, await consent.authorize(action, resource, signal));
        const context: MeteredContext = { actor, context: call.context, signal, authorize, [ALLOWANCE]: allowance };
        return hostFunction.query(parsed.data, context);
      }),
    );
    if (value?.length > limits.readMb * MB) {
      return failed("QUOTA_EXCEEDED", overQuota(limits, "readMb", `The answer from ${call.name}`));
    }
    allowance?.take(value?.length ?? 0);
    return { answer: { ok: true, value } };
  } catch (error) {
    return outcomeOf(error);
  }
}

/** A `prompt` on an effect is asked at the commit, with the whole plan in view. */
function propose({ gate }: Environment, call: Call, { action }: HostFunction, resource: string): CallOutcome {
  const { actor, name, input, readOnly } = call;
  const { verdict, rule, reason } = readOnly ? READ_ONLY : gate.check({ actor, action, resource });
  if (verdict === "deny") throw new Refused({ rule, action, resource, reason });
  const key = randomUUID();
  const answer = { ok: true, value: JSON.stringify({ planned: true, key }) } as const;
  return { answer, effect: { key, name, action, resource, input, context: asKept(call.context) } };
}

/** An effect is performed by a later commit, perhaps in another process. */
function asKept(context: unknown): string | undefined {
  try {
    return JSON.stringify(context);
  } catch {
    // The cause would quote the context, and the guest reads this.
    throw new TypeError("The host gave this run a context that is not JSON data, so no effect can keep it.");
  }
}
