import { messageOf } from "../../src/protocol/errors.ts";

/** A measurement, or why there is none. */
export type Figure = { name: string; value: number; unit: string } | { name: string; reason: string };

/** A bound on the figure `of`, or on its ratio to the figure `over`. */
export type Target = { of: string; over?: string } & ({ atMost: number } | { atLeast: number });

export interface Row {
  title: string;
  /** `wanted` says whether a contestant was asked for. */
  measure(wanted: (contestant: string) => boolean): AsyncIterable<Figure>;
  targets: Target[];
}

const REASON_LENGTH = 120;

export function failed(name: string, error: unknown): Figure {
  return { name, reason: messageOf(error).trim().replace(/\s+/g, " ").slice(0, REASON_LENGTH) };
}

export function figure(name: string, unit: string, measuring: Promise<number>): Promise<Figure> {
  return measuring.then(
    (value) => ({ name, value, unit }),
    (error) => failed(name, error),
  );
}

/** Measures each wanted contestant, one after another. */
export function contest<Name extends string>(
  contestants: Name[],
  unit: string,
  measure: (name: Name) => Promise<number>,
): Row["measure"] {
  return async function* (wanted) {
    for (const name of contestants.filter(wanted)) yield figure(name, unit, measure(name));
  };
}

/** For one measurement that gives several times, each under its name. */
export function namedTimes(measure: () => Promise<Record<string, number>>): Row["measure"] {
  return async function* () {
    for (const [name, value] of Object.entries(await measure())) yield { name, value, unit: "ms" };
  };
}

export function faster(peer: string, atLeast: number): Target {
  return { of: peer, over: "safeworld", atLeast };
}

export function within(peer: string, atMost: number): Target {
  return { of: "safeworld", over: peer, atMost };
}
