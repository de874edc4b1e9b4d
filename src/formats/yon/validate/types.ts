import type { Assertion } from "../assertion.ts";
import type { OperationRule } from "../policy/rules.ts";
import type { Location } from "../report.ts";
import type { Constants } from "./constants.ts";
import type { Operand, Port } from "./operands.ts";

export interface Step {
  rid: string;
  n: number;
  /** As written, with its version. */
  op: string;
  inputs: Operand[];
  /** The names that its result is bound to. */
  outputs: string[];
  args: Map<string, Operand>;
  /** What `use` cites, and the prose of the rules that `rules` cites. A model is shown both. */
  uses: Operand[];
  guidance: string[];
  timeoutMs?: number;
  retry?: { max: number; delayMs: number; backoff: "none" | "linear" | "exponential" };
  /** `on` holds error codes, or `error` for any. */
  catches: { on: string[]; fallback: Step }[];
  yields: { value: Operand; progress?: number }[];
  place: Location;
}

export interface Check {
  rid: string;
  assertion: Assertion<string>;
  fail: "ABORT" | "SKIP" | "WARN";
  message: string;
  target?: Step;
  /** The step that is written last before it. */
  follows?: Step;
  place: Location;
}

export interface Workflow {
  id: string;
  title: string;
  /** In numbered order, with every `@PATCH` and `@VOID` applied. */
  steps: Step[];
  findStep(name: string): Step | undefined;
  checks: Check[];
  inputs: Port[];
  outputs: Port[];
  constants: Constants;
  /** The document's own DENY and PROMPT rules. */
  restrictions: OperationRule[];
}
