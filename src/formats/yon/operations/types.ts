import type * as z from "zod";
import type { Model } from "../../../model/index.ts";
import type { Outcome } from "../../../run/types.ts";
import type { StepFailure } from "../failure.ts";

/** SAFE is pure, GATE reads from outside the workflow, and RISK changes something. */
export type OperationClass = "SAFE" | "GATE" | "RISK";

export type Args = Record<string, unknown>;

/** Something that the gate must allow. */
export interface Need {
  action: string;
  /** The argument that names the resource, and what it names. */
  on?: { arg: string; kind: "path" | "host" | "model" };
  /** For a host function: the resource, from all of its arguments. */
  resource?(args: Args): string;
  /** Asked in its place under a policy that does not declare `action`. */
  otherwise?: string;
}

/** How an argument is read, where that is not as a plain value. The last three name steps. */
export type Reading = "assertion" | "reference" | "references" | "document" | "branch" | "body" | "member";

/** A workflow that another calls: a path in the workspace, or one of the caller's blocks. */
export type Callee = { path: string; text?: string };

export interface Operation<A = Args> {
  /** With no namespace or version. */
  name: string;
  class: OperationClass;
  args: z.ZodObject;
  /** The arguments that `in` fills, in order, when `args` leaves them out. */
  piped?: string[];
  readings?: Record<string, Reading>;
  needs?: Need[];
  touchesAnyPath?: boolean;
  /** It only waits: for time, a person or other steps. So it takes no place among the operations in flight. */
  waits?: "time" | "person" | "steps";
  /** Unless it serves as a fallback or a loop's body, no later step runs once it has. */
  exits?: boolean;
  /** Set on the stand-in for an operation that is not registered. A workflow that has one can be checked, but not run. */
  missing?: StepFailure;
  run(args: A, context: StepContext): unknown;
}

/** All that an operation can reach. Whatever fails here throws a `StepFailure`. */
export interface StepContext {
  signal: AbortSignal;
  /** How long a model may take: the limit `waitMs` if it was set, or else the step's own `timeout_ms`. */
  waitMs: number | undefined;
  /** The `in` values, each with the name that cited it. */
  inputs: { name: string; value: unknown }[];
  uses: { name: string; value: unknown }[];
  guidance: string[];
  env: Record<string, string>;
  /** The model that the caller named. */
  model: Model | undefined;
  print(stream: "stdout" | "stderr", text: string): void;
  /** Runs one of our guest programs on the workbench. */
  sandbox(program: string, input: unknown): Promise<Outcome>;
  /** Answers a query, or adds an effect to the plan. */
  call(name: string, input: unknown): Promise<unknown>;
  /** A person's yes or no. Null if nobody is there, or answers in time. */
  ask(question: string): Promise<boolean | null>;
  /** Takes one branch, or none, and gives its rid. */
  choose(step: string | undefined): string | null;
  resultOf(step: string): unknown;
  /** Runs the loop's body on one item. Undefined if it was skipped. */
  runBody(variable: string, item: unknown): Promise<unknown>;
  runWorkflow(callee: Callee, inputs: Args): Promise<unknown>;
}
