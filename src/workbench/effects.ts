import type { ProposedEffect } from "../ledger/draft.ts";
import { type Filling, putAt, type Reference, referencesIn, spellPlace } from "../protocol/data.ts";

export interface EffectOperation {
  kind: "effect";
  effect: ProposedEffect;
  /** The number of each of the plan's effects, by its key. */
  steps: ReadonlyMap<string, number>;
}

/** A plan's effects as its operations, numbered after `before` others. */
export function effectOperations(effects: ProposedEffect[], before: number): EffectOperation[] {
  const steps = new Map(effects.map(({ key }, index) => [key, before + index + 1]));
  return effects.map((effect) => ({ kind: "effect", effect, steps }));
}

/** The steps of the plan whose results an effect takes. */
export function stepsUsedBy({ effect, steps }: EffectOperation): number[] {
  return [...new Set(referencesIn(effect).flatMap(({ key }) => steps.get(key) ?? []))].sort((a, b) => a - b);
}

/** An effect's argument for a reviewer, with `<id from step 1>` where the commit fills in a value. */
export function shownInput({ effect, steps }: EffectOperation): unknown {
  const spell = (piece: string | Reference): string => {
    if (typeof piece === "string") return piece;
    const step = steps.has(piece.key) ? `step ${steps.get(piece.key)}` : `the effect ${piece.key}`;
    return piece.path.length === 0 ? `<result of ${step}>` : `<${spellPlace(piece.path)} from ${step}>`;
  };
  const shown = (filling: Filling): string => [filling].flat().map(spell).join("");
  const { holes = [], input } = effect;
  return holes.reduce((whole, { at, filling }) => putAt(whole, at, shown(filling)), structuredClone(input));
}
