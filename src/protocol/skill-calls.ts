import type { Fact } from "../util/facts.ts";

/** The input of the `skill` program: an agent's module, and which of its functions to call, in this order. */
export interface SkillJob {
  /** Where the guest sees the module. */
  path: string;
  source: string;
  facts: Fact[];
  /** May change the memory. */
  does?: string;
  /** May only read it. */
  asks?: string;
}

export interface SkillReply {
  /** After `does`. */
  facts?: Fact[];
  /** What `asks` returned, as text. Empty is no. */
  answer?: string;
  /** If no function was named: the names of all that the module exports. */
  functions?: string[];
}
