import { randomUUID } from "node:crypto";
import * as z from "zod";
import type { Decision } from "../gate/types.ts";
import { ALLOWANCE, type Allowance, Exhausted, HTTP_BLOCK, type MeteredContext } from "../host/allowance.ts";
import type { Environment } from "../host/environment.ts";
import { Refused, type RegisteredEffect, SMALL_INPUT } from "../host/functions.ts";
import { certainIssues, resourceAhead, revived } from "../host/holes.ts";
import { boundedBy } from "../host/wait.ts";
import { encodeData } from "../protocol/data.ts";
import { messageOf } from "../protocol/errors.ts";
import { type Limits, MB, overQuota } from "../protocol/limits.ts";
import { READ_ONLY, WITHHELD } from "../protocol/refusals.ts";
import type { Consent } from "./consent.ts";
import type { Call, CallOutcome } from "./types.ts";

const DETAIL_LENGTH = 2000;
/** A resource goes into refusals, prompts and the audit trail. */
const MAX_RESOURCE_LENGTH = 8192;
const TOO_LONG = `It names a resource of more than ${MAX_RESOURCE_LENGTH} characters.`;
const LATE_RESOURCE = "<known after the commit>";
const ISSUES_SHOWN = 10;
/** Otherwise zod builds an issue for each fault in each item of a list, which takes seconds on a long one. */
const FIRST_FAULT: z.core.ParseContextInternal<z.core.$ZodIssue> = { abortEarly: true };

const CONTROLLER = Symbol("controller");
type Controlled = { [CONTROLLER]: AbortController };
/** Making a signal costs more than all the rest of a call, and most queries never look at theirs. So would a new getter. */
const LAZY_SIGNAL = {
  enumerable: true,
  get(this: Controlled): AbortSignal {
    return this[CONTROLLER].signal;
  },
};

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

function invalid({ name }: Call, why: string | z.core.$ZodIssue[]): CallOutcome {
  return failed("INVALID_INPUT", `The input to ${name} is not valid:\n${inWords(why)}`);
}

function inWords(why: string | z.core.$ZodIssue[]): string {
  return (typeof why === "string" ? why : z.prettifyError({ issues: why.slice(0, ISSUES_SHOWN) })).slice(
    0,
    DETAIL_LENGTH,
  );
}

/** Checks, gates and answers one call to a host function. It never rejects. */
export async function callFunction(
  environment: Environment,
  call: Call,
  consent: Consent,
  limits: Limits,
  allowance?: Allowance,
): Promise<CallOutcome> {
  const { actor, run } = call;
  const recorded = (action: string, resource: string, decision: Decision): Decision => {
    const entry = { kind: "query", actor, run, action, resource, rule: decision.rule };
    if (decision.verdict === "allow") environment.ledger.audit(entry, environment.gate);
    return decision;
  };
  try {
    const { functions, gate } = environment;
    const named = functions.own.get(call.name) ?? (await functions.get(call.name));
    if (!named) return failed("NOT_FOUND", `There is no host function '${call.name}'.`);
    if (call.withholds?.(call.name)) throw new Refused({ ...WITHHELD, action: named.action, resource: "" });
    const hostFunction = named.asQuery?.(call.input, gate) ?? named;
    if (call.holes)
      return "effect" in hostFunction ? await proposeUnfilled(environment, call, hostFunction) : tooEarly(call);
    const parsed = await hostFunction.input.safeParseAsync(revived(call), FIRST_FAULT);
    if (!parsed.success) return invalid(call, parsed.error.issues);
    const resource = hostFunction.resource?.(parsed.data) ?? "";
    if (resource.length > MAX_RESOURCE_LENGTH) return invalid(call, TOO_LONG);
    if ("effect" in hostFunction) return propose(environment, call, hostFunction, resource);

    const { action, output } = hostFunction;
    let decision = gate.check({ actor, action, resource });
    if (decision.verdict === "prompt") {
      const detail = JSON.stringify(call.input)?.slice(0, DETAIL_LENGTH);
      decision = await consent.authorize(action, resource, call.signal, detail);
    }
    const { verdict, rule, reason } = recorded(action, resource, decision);
    if (verdict !== "allow") throw new Refused({ rule, action, resource, reason });
    call.signal.throwIfAborted();
    const controller = new AbortController();
    const context: Omit<MeteredContext, "signal"> & Controlled = {
      actor,
      context: call.context,
      [CONTROLLER]: controller,
      authorize: async (action, resource) =>
        recorded(action, resource, await consent.authorize(action, resource, controller.signal)),
      [ALLOWANCE]: allowance,
      [HTTP_BLOCK]: gate.spec.http,
    };
    let result = hostFunction.query(
      parsed.data,
      Object.defineProperty(context as MeteredContext & Controlled, "signal", LAZY_SIGNAL),
    );
    if (isThenable(result)) result = await boundedBy(limits.waitMs, call.signal, controller, result);
    const checked = output && (await output.safeParseAsync(result, FIRST_FAULT));
    if (checked?.error) {
      return failed(
        "QUERY_FAILED",
        `${call.name} gave what its output schema refuses:\n${inWords(checked.error.issues)}`,
      );
    }
    const value = encodeData(checked ? checked.data : result);
    if ((value?.length ?? 0) > limits.readMb * MB) {
      return failed("QUOTA_EXCEEDED", overQuota(limits, "readMb", `The answer from ${call.name}`));
    }
    allowance?.take(value?.length ?? 0);
    return { answer: { ok: true, value } };
  } catch (error) {
    return outcomeOf(error);
  }
}

function isThenable(value: unknown): value is PromiseLike<unknown> {
  return typeof (value as PromiseLike<unknown> | undefined)?.then === "function";
}

function tooEarly({ name }: Call): CallOutcome {
  const why =
    "is a query, which is answered now, so it cannot take an effect's result: that is known only after the commit";
  return failed("KNOWN_AFTER_COMMIT", `${name} ${why}.`);
}

/** What is known of the input is checked now, and all of it at the commit. */
async function proposeUnfilled(environment: Environment, call: Call, declared: RegisteredEffect): Promise<CallOutcome> {
  const effort = JSON.stringify(call.input).length > SMALL_INPUT ? FIRST_FAULT : {};
  // A schema's own code may throw at a hole.
  const parsed = await declared.input.safeParseAsync(revived(call), effort).catch(() => undefined);
  const issues = certainIssues(parsed?.error?.issues ?? [], call);
  if (issues.length > 0) return invalid(call, issues);
  const resource = resourceAhead(declared, call);
  return (resource?.length ?? 0) > MAX_RESOURCE_LENGTH
    ? invalid(call, TOO_LONG)
    : propose(environment, call, declared, resource);
}

/** A `prompt` on an effect is asked at the commit, with the whole plan in view. So is all about a resource that is not known yet. */
function propose(
  { gate }: Environment,
  call: Call,
  { action }: RegisteredEffect,
  known: string | undefined,
): CallOutcome {
  const { actor, name, input, bytes, holes, readOnly } = call;
  const resource = known ?? LATE_RESOURCE;
  const decision = known === undefined ? gate.checkAction(actor, action) : gate.check({ actor, action, resource });
  const { verdict, rule, reason } = readOnly ? READ_ONLY : decision;
  if (verdict === "deny") throw new Refused({ rule, action, resource, reason });
  const key = randomUUID();
  const answer = { ok: true, value: JSON.stringify({ planned: true, key }), planned: key } as const;
  const effect = { key, name, action, resource, input, bytes, holes, context: asKept(call.context) };
  return { answer, effect: known === undefined ? { ...effect, hasLateResource: true } : effect };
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
