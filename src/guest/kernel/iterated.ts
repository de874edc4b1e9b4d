import { hooks } from "../kernel.ts";
import { awaiting, expect } from "./promises.ts";

type IteratorMethod = (...args: unknown[]) => unknown;
type IteratorMethods = Record<"next" | "return" | "throw", IteratorMethod | undefined>;

const { apply } = Reflect;

/** Stands for what `for await` or `yield*` iterates over, and says which promises V8 awaits on the way. */
export function iterated(iterable: unknown, name: string): object {
  const source = iterable as Record<symbol, (() => IteratorMethods) | undefined>;
  const openAsync = source[Symbol.asyncIterator];
  const open = openAsync ?? source[Symbol.iterator];
  if (typeof open !== "function") throw new TypeError(`${name} is not async iterable`);
  const isAsync = open === openAsync;
  // V8 would await a promise of its own, to which no reaction can be added in time.
  if (!isAsync && hooks.flow) return { [Symbol.asyncIterator]: () => stepsOf(asAsync(apply(open, source, [])), true) };
  return { [isAsync ? Symbol.asyncIterator : Symbol.iterator]: () => stepsOf(apply(open, source, []), isAsync) };
}

function asAsync(iterator: IteratorMethods): IteratorMethods {
  const settling = (step: IteratorMethod | undefined): IteratorMethod | undefined =>
    step &&
    ((...args) => {
      const { done, value } = apply(step, iterator, args) as IteratorResult<unknown>;
      const close = (error: unknown): never => {
        if (!done) iterator.return?.();
        throw error;
      };
      return Promise.resolve(value).then((settled) => ({ done, value: settled }), close);
    });
  return { next: settling(iterator.next), return: settling(iterator.return), throw: settling(iterator.throw) };
}

function stepsOf(iterator: IteratorMethods, isAsync: boolean): IteratorMethods {
  if (Object(iterator) !== iterator) return iterator;
  const through = (step: IteratorMethod | undefined): IteratorMethod | undefined => {
    if (typeof step !== "function") return expect(step, !isAsync);
    return isAsync ? (...args) => awaiting(apply(step, iterator, args)) : (...args) => stepSync(step, iterator, args);
  };
  return {
    next: through(iterator.next),
    get return() {
      return through(iterator.return);
    },
    get throw() {
      return through(iterator.throw);
    },
  };
}

/** V8 awaits a sync iterator's value, and then a promise of its own for the outcome of the step. */
function stepSync(step: IteratorMethod, iterator: IteratorMethods, args: unknown[]): unknown {
  let value: unknown;
  try {
    const result = apply(step, iterator, args) as IteratorResult<unknown>;
    if (Object(result) !== result) return result;
    const { done } = result;
    value = result.value;
    return { done, value };
  } finally {
    expect(value, true);
  }
}
