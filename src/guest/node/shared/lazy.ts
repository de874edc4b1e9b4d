/** Adds properties whose values are made on first use. Like plain ones, they can be assigned and deleted. */
export function withLazy<Target extends object, Values>(
  target: Target,
  makers: { [Name in keyof Values]: () => Values[Name] },
): Target & Values {
  for (const name of Object.keys(makers) as (keyof Values)[]) {
    const set = (value: unknown): unknown => {
      Reflect.defineProperty(target, name, { value, writable: true, enumerable: true, configurable: true });
      return value;
    };
    Object.defineProperty(target, name, { get: () => set(makers[name]()), set, enumerable: true, configurable: true });
  }
  return target as Target & Values;
}

/** Lets a cheap object stand for a costly one: `grow` gives it its real prototype when it first lacks something. */
export function growsOnDemand<Target extends object>(target: Target, grow: (target: Target) => void): Target {
  const grown = (): object => {
    if (Object.getPrototypeOf(target) === standIn) {
      Object.setPrototypeOf(target, Object.prototype);
      grow(target);
    }
    return target;
  };
  const standIn = new Proxy(
    {},
    {
      // Every promise that resolves to the object asks for `then`.
      get: (_, name, receiver) => (name === "then" ? undefined : Reflect.get(grown(), name, receiver)),
      set: (_, name, value, receiver) => Reflect.set(grown(), name, value, receiver),
      has: (_, name) => name in grown(),
      getPrototypeOf: () => Object.getPrototypeOf(grown()),
    },
  );
  return Object.setPrototypeOf(target, standIn);
}
