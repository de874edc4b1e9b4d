import * as z from "zod";
import { Allowance } from "../host/allowance.ts";
import type { Environment } from "../host/environment.ts";
import { withinWait } from "../host/wait.ts";
import type { Effect } from "../protocol/changes.ts";
import { messageOf } from "../protocol/errors.ts";
import type { Write } from "../protocol/frames.ts";
import type { NumberedCall, Reply } from "../protocol/job.ts";
import { type Limits, MAX_REFUSED_PROMPTS } from "../protocol/limits.ts";
import type { Refusal } from "../protocol/refusals.ts";
import { addRunUsage, noRunUsage } from "../protocol/usage.ts";
import type { Answerer, Link } from "../sandbox/types.ts";
import { digestOf } from "../util/digest.ts";
import { pace } from "../util/pace.ts";
import { Batches } from "./batches.ts";
import { callFunction, failed, outcomeOf } from "./call.ts";
import { CatchUpPages } from "./catch-up.ts";
import { Consent } from "./consent.ts";
import { countValues, parseMarked } from "./data.ts";
import { Intake } from "./intake.ts";
import { Path } from "./shapes.ts";
import { Transcript } from "./transcript.ts";
import type { CallOutcome, Execution } from "./types.ts";
import { answerFromVolume } from "./volume.ts";

/** An input is parsed and checked on the host's own thread, in time and memory that follow its values, not its size. */
const MAX_VALUES = 250_000;
const VALUE_BYTES = 64;
const SHORT_CALL = 1024;

const Question = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("policy") }),
  z.object({ kind: z.literal("changes"), since: z.int().min(0) }),
  z.object({ kind: z.literal("bodies"), digests: z.array(z.string()) }),
  z.object({ kind: z.literal("more") }),
  z.object({ kind: z.literal("prompt"), resource: Path }),
  z.object({ kind: z.literal("volume") }),
  z.object({ kind: z.literal("results"), page: z.unknown() }),
  z.object({ kind: z.literal("calls"), names: z.array(z.string()), inputs: z.array(z.string()) }),
  z.object({ kind: z.literal("abandoned"), calls: z.array(z.tuple([z.int().min(0), z.string(), z.string()])) }),
]);

interface Made {
  /** Stands for the name and the input. */
  key: string;
  outcome: Promise<CallOutcome>;
}

/** Makes an attempt's call of this number, unless it has been made. */
type Make = (number: number, name: string, input: string) => Promise<CallOutcome>;

/**
 * The host's side of one run, across its attempts. A call that an earlier attempt made gets the same answer without
 * being made again. Effects and refusals are recorded here, never taken from the sandbox's reply.
 */
export class Questions implements Link {
  readonly signal: AbortSignal | undefined;
  readonly consent: Consent;
  readonly transcript: Transcript;
  /** Of all attempts. An answer that is replayed is no further call. */
  readonly usage = noRunUsage();
  /** What the current attempt has sent of its results. */
  intake: Intake;
  /** When the current attempt began, until it has been measured. */
  #unmeasuredSince: number | undefined;
  readonly #environment: Environment;
  readonly #execution: Execution;
  readonly #limits: Limits;
  readonly #allowance: Allowance;
  /** The calls of all attempts, in the order that they were made. */
  readonly #made: Made[] = [];
  /** The current attempt's calls, in order. One that has no answer yet is undefined. */
  #calls: (CallOutcome | undefined)[] = [];
  /** The current attempt's. Undefined before the first. */
  #batches: Batches | undefined;
  readonly #prompts = { all: 0, refused: 0 };
  #ended: AbortController | undefined;
  #over: AbortSignal | undefined;

  constructor(environment: Environment, execution: Execution, limits: Limits) {
    this.signal = execution.signal;
    this.consent = new Consent(environment, execution.actor, limits.waitMs, execution.approved);
    this.transcript = new Transcript(limits, execution.onOutput);
    this.#environment = environment;
    this.#execution = execution;
    this.#limits = limits;
    this.#allowance = new Allowance(limits);
    this.intake = new Intake(environment.ledger, limits);
  }

  /** Aborted when the run ends, or its caller gives up. */
  get ended(): AbortSignal {
    this.#ended ??= new AbortController();
    this.#over ??= this.signal ? AbortSignal.any([this.signal, this.#ended.signal]) : this.#ended.signal;
    return this.#over;
  }

  get effects(): Effect[] {
    return this.#calls.flatMap((call) => call?.effect ?? []);
  }

  get refusals(): Refusal[] {
    return this.#calls.flatMap((call) => call?.refusal ?? []);
  }

  end(): void {
    this.#batches?.drop();
    this.#ended?.abort(new Error("the run has ended"));
    this.intake.drop();
  }

  /** Adds an attempt's usage. A guest whose process crashed or was ended reports none, so its elapsed time counts. */
  measure({ measures, error }: Reply): void {
    const { timeoutMs, memoryMb } = this.#limits;
    const sinceMs = this.#unmeasuredSince;
    this.#unmeasuredSince = undefined;
    if (measures) addRunUsage(this.usage, measures);
    else if (sinceMs !== undefined)
      addRunUsage(this.usage, { cpuMs: Math.min(performance.now() - sinceMs, timeoutMs) });
    if (error?.code === "MEMORY_LIMIT") addRunUsage(this.usage, { memoryMb });
  }

  onOutput(untrustedWrites: Write[]): void {
    this.transcript.add(untrustedWrites);
  }

  attempt(): Answerer {
    const calls: (CallOutcome | undefined)[] = [];
    if (this.#batches) {
      this.#batches.drop();
      this.intake.drop();
      this.intake = new Intake(this.#environment.ledger, this.#limits);
    }
    const { intake } = this;
    const earlier = this.#made.length > 0 ? Map.groupBy(this.#made.toReversed(), ({ key }) => key) : undefined;
    const begun: Promise<CallOutcome>[] = [];
    const make: Make = (number, name, input) => (begun[number] ??= this.#outcome(name, input, earlier));
    const batches = new Batches(calls);
    const pages = new CatchUpPages(this.#execution.workbench);
    this.#batches = batches;
    this.#calls = calls;
    this.transcript.beginAttempt();
    this.#unmeasuredSince = performance.now();
    return (untrustedQuestion) => {
      const question = Question.parse(untrustedQuestion);
      if (question.kind === "policy") return this.#environment.gate.spec;
      if (question.kind === "changes") return pages.changes(question.since);
      if (question.kind === "bodies") return pages.bodies(question.digests);
      if (question.kind === "volume") return answerFromVolume(this.#environment.workspace, untrustedQuestion);
      if (question.kind === "prompt") return this.#prompt(question.resource);
      if (question.kind === "more") return pages.next();
      if (question.kind === "results") return intake.addAhead(question.page);
      if (question.kind === "abandoned") {
        batches.drop();
        return this.#planEffects(question.calls, calls, make);
      }
      const { names, inputs } = question;
      if (names.length !== inputs.length) throw new RangeError("calls without their inputs");
      if (calls.length + names.length > this.#limits.hostCalls) {
        throw new RangeError("more calls than the limit hostCalls");
      }
      names.forEach((name, at) => {
        batches.add((number) => make(number, name, inputs[at] as string));
      });
      return batches.next();
    };
  }

  /** `earlier` has the calls that are left to replay, last first. */
  #outcome(name: string, input: string, earlier: Map<string, Made[]> | undefined): Promise<CallOutcome> {
    // V8 hashes a long string by its length alone, so inputs themselves would make a map quadratic.
    const whole = `${name}\0${input}`;
    const key = whole.length > SHORT_CALL ? digestOf(whole) : whole;
    const replayed = earlier?.get(key)?.pop();
    if (replayed) return replayed.outcome;
    this.usage.hostCalls++;
    const outcome = Promise.resolve(this.#call(name, input));
    this.#made.push({ key, outcome });
    return outcome;
  }

  /** Stops at an effect that is neither planned nor refused, and says what is wrong with it. */
  #planEffects(abandoned: NumberedCall[], calls: (CallOutcome | undefined)[], make: Make): Promise<string | undefined> {
    const { hostCalls, waitMs } = this.#limits;
    if (abandoned.some(([number]) => number >= hostCalls)) throw new RangeError("more calls than the limit hostCalls");
    return withinWait(waitMs, this.ended, async (signal) => {
      for (const [number, name, input] of abandoned) {
        await pace();
        signal.throwIfAborted();
        if (await this.#isQuery(name, input)) continue;
        const outcome = await make(number, name, input);
        calls[number] = outcome;
        if (!outcome.answer.ok && !outcome.refusal) return outcome.answer.message;
      }
      return undefined;
    }).catch((error) => `Its input was not checked: ${messageOf(error)}.`);
  }

  async #isQuery(name: string, json: string): Promise<boolean> {
    const { functions, gate } = this.#environment;
    const named = await functions.get(name);
    if (!named?.asQuery) return named !== undefined && !("effect" in named);
    const input = countValues(json) > MAX_VALUES ? undefined : parseMarked(json);
    return input !== undefined && "data" in input && named.asQuery(input.data, gate) !== undefined;
  }

  async #prompt(resource: string): Promise<boolean> {
    const prompts = this.#prompts;
    if (
      !this.#execution.interpreter ||
      ++prompts.all > this.#limits.hostCalls ||
      prompts.refused >= MAX_REFUSED_PROMPTS
    ) {
      throw new RangeError("a prompt that the run may not put");
    }
    // It counts as refused until it is approved, so that many cannot be put at once.
    prompts.refused++;
    const { verdict } = await this.consent.authorize("fs.read", resource, this.ended);
    if (verdict === "allow") prompts.refused--;
    return verdict === "allow";
  }

  #call(name: string, json: string): CallOutcome | Promise<CallOutcome> {
    const values = countValues(json);
    if (values > MAX_VALUES) {
      return failed("QUOTA_EXCEEDED", `The input holds more than ${MAX_VALUES} values. Send it in parts.`);
    }
    try {
      this.#allowance.take(json.length + values * VALUE_BYTES);
    } catch (error) {
      return outcomeOf(error);
    }
    const input = parseMarked(json);
    if ("fault" in input) return failed("INVALID_INPUT", `The input ${input.fault}.`);
    const { actor, run, context, readOnly, withholds } = this.#execution;
    const call = {
      actor,
      run,
      context,
      name,
      input: input.data,
      bytes: input.bytes,
      holes: input.holes,
      readOnly,
      withholds,
      signal: this.ended,
    };
    return callFunction(this.#environment, call, this.consent, this.#limits, this.#allowance);
  }
}
