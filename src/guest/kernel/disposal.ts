import { disguise, hooks, natives } from "../kernel.ts";
import { awaiting } from "./promises.ts";

/** V8 awaits each resource's disposal by itself. Our own function stands between, so that the stores last across it. */

export type Disposer = () => unknown;

const { apply } = Reflect;
const { prototype } = natives.AsyncDisposableStack;
const { use, adopt, defer } = prototype;

/** Undefined for null. What cannot be disposed of throws V8's own error. */
export function disposerOf(value: unknown): Disposer | undefined {
  if (value === null || value === undefined) return undefined;
  const resource = value as Partial<AsyncDisposable & Disposable>;
  const asyncMethod = resource[Symbol.asyncDispose];
  const method = asyncMethod ?? resource[Symbol.dispose];
  if (typeof method !== "function") apply(use, new natives.AsyncDisposableStack(), [value]);
  const dispose = (): unknown => apply(method as Disposer, value, []);
  // What a synchronous disposer gives is not awaited, and what it throws is a rejection.
  return asyncMethod ? dispose : () => new Promise<void>((resolve) => resolve(void dispose()));
}

function followed<Callback>(callback: Callback): Callback {
  if (typeof callback !== "function") return callback;
  return ((...args: unknown[]): unknown => {
    if (!hooks.flow) return callback(...args);
    try {
      return awaiting(callback(...args));
    } catch (error) {
      return awaiting(Promise.reject(error));
    }
  }) as Callback;
}

export function followDisposals(): void {
  const methods = {
    use(this: AsyncDisposableStack, value: unknown): unknown {
      const dispose = this.disposed ? undefined : disposerOf(value);
      if (!dispose) return apply(use, this, [value]);
      apply(defer, this, [followed(dispose)]);
      return value;
    },
    adopt(this: AsyncDisposableStack, value: unknown, dispose: unknown): unknown {
      return apply(adopt, this, [value, followed(dispose)]);
    },
    defer(this: AsyncDisposableStack, dispose: unknown): unknown {
      return apply(defer, this, [followed(dispose)]);
    },
  };
  Object.assign(prototype, {
    use: disguise(methods.use, use),
    adopt: disguise(methods.adopt, adopt),
    defer: disguise(methods.defer, defer),
  });
}
