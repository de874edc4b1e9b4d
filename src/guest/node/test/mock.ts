import { checkFunction, checkInteger, errors } from "../shared/checks.ts";
import type { Fn } from "../shared/types.ts";
import { MockTimers } from "./mock-timers.ts";

interface MockOptions {
  times?: number;
  getter?: boolean;
  setter?: boolean;
}

const isFunction = (arg: unknown): arg is Fn => typeof arg === "function";
const optionsIn = (args: unknown[]): MockOptions => args.find((arg) => typeof arg === "object" && arg !== null) ?? {};

function descriptorOf(object: object | null, name: PropertyKey): PropertyDescriptor | undefined {
  return object
    ? (Object.getOwnPropertyDescriptor(object, name) ?? descriptorOf(Object.getPrototypeOf(object), name))
    : undefined;
}

function mockFunction(
  original: Fn,
  given: Fn,
  { times }: MockOptions,
  putBack?: () => void,
): Fn & { mock: { restore(): void } } {
  if (times !== undefined && times !== Number.POSITIVE_INFINITY) checkInteger(times, "options.times", 1);
  let implementation = given;
  let calls: object[] = [];
  const once = new Map<number, Fn>();
  const mock = {
    get calls(): object[] {
      return calls.slice();
    },
    callCount: (): number => calls.length,
    mockImplementation(next: Fn): void {
      checkFunction(next, "implementation");
      implementation = next;
    },
    mockImplementationOnce(next: Fn, onCall = calls.length): void {
      checkFunction(next, "implementation");
      once.set(checkInteger(onCall, "onCall", calls.length), next);
    },
    resetCalls(): void {
      calls = [];
    },
    restore(): void {
      if (putBack) putBack();
      else implementation = original;
    },
  };

  function record(args: unknown[], self: unknown, target: Fn | undefined, call: (fn: Fn) => unknown): unknown {
    const fn = once.get(calls.length) ?? implementation;
    once.delete(calls.length);
    if (calls.length + 1 === times) mock.restore();
    let result: unknown;
    let error: unknown;
    try {
      result = call(fn);
      return result;
    } catch (thrown) {
      error = thrown;
      throw thrown;
    } finally {
      calls.push({
        __proto__: null,
        arguments: args,
        error,
        result,
        stack: new Error(),
        target,
        this: target ? result : self,
      });
    }
  }

  return new Proxy(original, {
    apply: (_, self, args) => record(args, self, undefined, (fn) => Reflect.apply(fn, self, args)),
    construct: (target, args, made) =>
      record(args, undefined, target, (fn) => Reflect.construct(fn, args, made)) as object,
    get: (target, name, receiver) => (name === "mock" ? mock : Reflect.get(target, name, receiver)),
  }) as never;
}

function mockProperty(object: object, name: PropertyKey, given: unknown[]): { restore(): void } {
  const descriptor = Object.getOwnPropertyDescriptor(object, name);
  if (!descriptor) throw errors().wrongValue("propertyName", name, "is not a property of the object");
  let value = given.length > 0 ? given[0] : Reflect.get(object, name);
  let accesses: object[] = [];
  const once = new Map<number, unknown>();
  const access = (type: string, usual: unknown): unknown => {
    const seen = once.has(accesses.length) ? once.get(accesses.length) : usual;
    once.delete(accesses.length);
    accesses.push({ __proto__: null, type, value: seen, stack: new Error() });
    return seen;
  };
  const set = (next: unknown): void => {
    value = access("set", next);
  };
  Object.defineProperty(object, name, { configurable: true, get: () => access("get", value), set });
  const mock = {
    get accesses(): object[] {
      return accesses.slice();
    },
    accessCount: (): number => accesses.length,
    mockImplementation: set,
    mockImplementationOnce: (next: unknown, onAccess = accesses.length): void => void once.set(onAccess, next),
    resetAccesses(): void {
      accesses = [];
    },
    restore: (): void => void Object.defineProperty(object, name, descriptor),
  };
  return mock;
}

export class MockTracker {
  #mocks: { restore(): void }[] = [];
  #timers: MockTimers | undefined;

  get timers(): MockTimers {
    this.#timers ??= new MockTimers();
    return this.#timers;
  }

  fn(...args: unknown[]): Fn {
    // biome-ignore lint/complexity/useArrowFunction: a mock can be called with `new`.
    const [original = function (): void {}, implementation = original] = args
      .slice(0, 2)
      .map((arg) => (isFunction(arg) ? arg : undefined));
    const mocked = mockFunction(original, implementation, optionsIn(args));
    this.#mocks.push(mocked.mock);
    return mocked;
  }

  method(object: object, name: PropertyKey, ...rest: unknown[]): Fn {
    if (Object(object) !== object) throw errors().wrongType("object", "of type object", object);
    const options = optionsIn(rest);
    const part = options.getter ? "get" : options.setter ? "set" : "value";
    // Our modules make some of their members on first use.
    if (part === "value") Reflect.get(object, name);
    const descriptor = descriptorOf(object, name);
    const original = descriptor?.[part];
    if (!descriptor || !isFunction(original)) throw errors().wrongValue("methodName", original, "must be a method");
    const putBack = (): void => void Object.defineProperty(object, name, descriptor);
    const mocked = mockFunction(original, rest.find(isFunction) ?? original, options, putBack);
    Object.defineProperty(object, name, { ...descriptor, [part]: mocked });
    this.#mocks.push(mocked.mock);
    return mocked;
  }

  getter(object: object, name: PropertyKey, ...rest: unknown[]): Fn {
    return this.method(object, name, rest.find(isFunction), { ...optionsIn(rest), getter: true });
  }

  setter(object: object, name: PropertyKey, ...rest: unknown[]): Fn {
    return this.method(object, name, rest.find(isFunction), { ...optionsIn(rest), setter: true });
  }

  property(object: object, name: PropertyKey, ...value: unknown[]): object {
    const mock = mockProperty(object, name, value);
    this.#mocks.push(mock);
    return new Proxy(object, { get: (target, key) => (key === "mock" ? mock : Reflect.get(target, key)) });
  }

  /** The latest first, so that a method that was mocked twice gets its first form back. */
  restoreAll(): void {
    for (const mock of this.#mocks.toReversed()) mock.restore();
  }

  reset(): void {
    this.restoreAll();
    this.#timers?.reset();
    this.#mocks = [];
  }
}
