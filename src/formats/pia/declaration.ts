import type { Authority, Posture, Reversibility, Risk } from "../../gate/types.ts";
import type { Limits } from "../../protocol/limits.ts";
import type { Fact } from "../../util/facts.ts";
import type { Field } from "./structure.ts";

/** A `.pia` file that has been judged and admitted. */
export interface Declaration {
  version: 1 | 2;
  name: string;
  kind: "pi" | "llm";
  coverage: string;
  reversibility: Reversibility;
  schedule: Schedule;
  memory: Fact[];
  governance: Governance;
  skills: Skill[];
  /** Exactly when `kind` is `llm`. */
  proposes?: Proposer;
  limits: Partial<Limits>;
}

export type Schedule = { timer: number } | { event: string };

export interface Governance {
  authority?: Authority;
  risks: Map<string, Risk>;
  grants: string[];
}

export interface FunctionClause {
  verb: "function";
  name: string;
}

export type Clause =
  | { verb: "always" | "propose" }
  | { verb: "fact" | "no-fact" | "learn" | "forget"; terms: Fact }
  | { verb: "recall"; terms: [subject: string, predicate: string] }
  | FunctionClause;

export interface Skill {
  name: string;
  when: Clause;
  does: Clause;
  verify: Clause;
  effect?: string;
  posture?: Posture;
}

export interface Proposer {
  prompt: string;
  structure: Field[];
  input: Clause;
  into: string;
  /** Calls to the model, over the agent's whole life. */
  budget: number;
  retries: number;
  maxTokens: number;
}
