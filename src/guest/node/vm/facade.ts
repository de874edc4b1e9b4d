const { defineProperty, deleteProperty, get, getOwnPropertyDescriptor, has, ownKeys, set } = Reflect;

interface Hooks {
  isDeclared(key: PropertyKey): boolean;
  /** The property can never change again. */
  onConstant(key: PropertyKey, descriptor: PropertyDescriptor): void;
}

/**
 * What a context's code has as `globalThis`: the caller's object, in front of the context's own globals. A proxy may
 * report a fixed property only if its target has it too, so each is copied to `own` as it is seen.
 */
export function facadeOf(sandbox: object, own: object, { isDeclared, onConstant }: Hooks): object {
  const holderOf = (key: PropertyKey): object => (Object.hasOwn(sandbox, key) ? sandbox : own);
  const describe = (key: PropertyKey): PropertyDescriptor | undefined => {
    const descriptor = getOwnPropertyDescriptor(holderOf(key), key);
    if (descriptor?.configurable === false && defineProperty(own, key, descriptor) && descriptor.writable === false) {
      onConstant(key, descriptor);
    }
    const fixed = getOwnPropertyDescriptor(own, key);
    return fixed?.configurable === false ? fixed : descriptor;
  };
  const facade: object = new Proxy(own, {
    has: (_, key) => Object.hasOwn(sandbox, key) || has(own, key),
    get(_, key) {
      const value = has(sandbox, key) ? get(sandbox, key) : get(own, key, facade);
      return value === sandbox ? facade : value;
    },
    set(_, key, value, receiver) {
      if (receiver !== facade) return set(has(sandbox, key) ? sandbox : own, key, value, receiver);
      return getOwnPropertyDescriptor(holderOf(key), key)?.writable !== false && set(sandbox, key, value);
    },
    getOwnPropertyDescriptor: (_, key) => describe(key),
    defineProperty(_, key, descriptor) {
      const holder = Object.hasOwn(own, key) ? holderOf(key) : sandbox;
      if (!defineProperty(holder, key, descriptor)) return false;
      if (holder === own) defineProperty(sandbox, key, getOwnPropertyDescriptor(own, key) as PropertyDescriptor);
      describe(key);
      return true;
    },
    deleteProperty: (_, key) => !isDeclared(key) && deleteProperty(sandbox, key) && deleteProperty(own, key),
    ownKeys: () => [...new Set([...ownKeys(sandbox), ...ownKeys(own)])],
    preventExtensions: () => false,
  });
  return facade;
}
