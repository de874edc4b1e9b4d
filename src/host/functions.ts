import type { ZodType } from "zod";
import type { Decision, Gate } from "../gate/types.ts";
import type { DataPath } from "../protocol/data.ts";

export type JsonSchema = { readonly [keyword: string]: unknown };

interface Declaration<Input> {
  /** The action that the gate is asked about. The policy must declare it. */
  action: string;
  input: ZodType<Input> | JsonSchema;
  /** What it returns. Models are told its type, and a query's answer is held to it. */
  output?: ZodType | JsonSchema;
  /** What the policy's `resource` is matched against. */
  resource?(input: Input): string;
  /** Shown to a model that may call it. */
  description?: string;
}

export interface CallContext {
  actor: string;
  /** What the run was given as `context`. An effect gets it as JSON data. */
  context: unknown;
  signal: AbortSignal;
  /** Asks the gate about a further resource, such as a redirect's target. A prompt is put to a person first. */
  authorize(action: string, resource: string): Promise<Decision>;
}

export interface EffectContext extends CallContext {
  /** The same for every attempt at this one operation, and for its compensation. */
  key: string;
}

/** Changes nothing, so it is answered during the run. It returns JSON data, which may hold bytes. */
export interface Query<Input = unknown> extends Declaration<Input> {
  query(input: Input, context: CallContext): unknown;
}

/** Changes something, so it becomes an operation in the plan, and is performed at most once, by a commit. */
export interface EffectFunction<Input = unknown> extends Declaration<Input> {
  effect(input: Input, context: EffectContext): unknown;
  /** Makes up for the effect when a later step fails, or when the commit is undone. */
  compensate?(input: Input, context: EffectContext & { result: unknown }): unknown;
}

export type HostFunction<Input = unknown> = Query<Input> | EffectFunction<Input>;

/** What a declaration has once it is registered. The optional members are for the built-in functions. */
interface Registration {
  input: ZodType;
  output?: ZodType;
  /** The query that answers this input in the effect's place, if the policy says that it only reads. */
  asQuery?(untrustedInput: unknown, gate: Gate): RegisteredFunction | undefined;
  /** The resource of an input that has holes at these places, if they cannot change it. */
  resourceAhead?(untrustedInput: unknown, holes: DataPath[]): string | undefined;
  /** Throws if this process lacks something that the effect will need. */
  checkAhead?(input: unknown, gate: Gate): void;
}

export type RegisteredEffect<Input = unknown> = Omit<EffectFunction<Input>, "input" | "output"> & Registration;
export type RegisteredFunction<Input = unknown> =
  (Omit<Query<Input>, "input" | "output"> & Registration) | RegisteredEffect<Input>;

/** Past this length of JSON, only an input's first fault is looked for. */
export const SMALL_INPUT = 65_536;

/** The JSON Schemas that were given, by the zod schemas that stand for them. */
export const JSON_SCHEMAS = new WeakMap<ZodType, JsonSchema>();

export function isZodSchema(schema: object): schema is ZodType {
  return "safeParseAsync" in schema;
}

/** Thrown by a host function that was turned down part-way, so that the run records a refusal and not a fault. */
export class Refused extends Error {
  readonly refusal: { rule: string; action: string; resource: string; reason: string };

  constructor(refusal: Refused["refusal"]) {
    super(`[${refusal.rule}] ${refusal.reason}`);
    this.refusal = refusal;
  }
}

/** Thrown by an effect that may have happened, so that nobody is told that it failed and does it again. */
export class OutcomeUnknown extends Error {}
