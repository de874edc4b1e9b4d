/**
 * Node's code reaches the language's built-ins by names such as `ArrayPrototypeMap`. The package tables every one as it
 * loads, which costs several whole runs. This works out only those that it asks for.
 */

const NAME =
  /^(AggregateError|ArrayBuffer|DataView|TypedArray|Uint8Array|BigInt|RegExp|JSON|(?:Range|Type)Error|Weak(?:Map|Set)|[A-Z][a-z]+)(Prototype)?(.*)$/;

const uncurryThis = Function.prototype.bind.bind(Function.prototype.call);
const globalNames = Object.getOwnPropertyNames(globalThis);

const IRREGULAR: Record<string, unknown> = {
  uncurryThis,
  internalBinding: () => ({ hasIntl: false }),
  // Read only for the names of the language's own classes, which come before the globals that we add.
  globalThis: Object.fromEntries(globalNames.slice(0, globalNames.indexOf("global")).map((name) => [name, true])),
  ArrayPrototypePushApply(list: unknown[], items: unknown[]): void {
    for (const item of items) list.push(item);
  },
  SafeMap: Map,
  SafeSet: Set,
  SafeWeakMap: WeakMap,
  SafeStringIterator: String,
};

function keyOf(member: string): PropertyKey {
  const lowered = member.replace(/^(?:Symbol)?(.)/, (_, first: string) => first.toLowerCase());
  return member.startsWith("Symbol") ? Reflect.get(Symbol, lowered) : lowered;
}

function resolve(name: string): unknown {
  const [, kind = "", onPrototype, member] = NAME.exec(name) ?? [];
  const Kind = kind === "TypedArray" ? Object.getPrototypeOf(Uint8Array) : Reflect.get(globalThis, kind);
  const owner = onPrototype ? Kind.prototype : Kind;
  if (!member) return owner;
  if (!onPrototype) return owner[keyOf(member)];
  const getter = member.startsWith("Get") && Object.getOwnPropertyDescriptor(owner, keyOf(member.slice(3)))?.get;
  return uncurryThis(getter || owner[keyOf(member)]);
}

export const primordials = new Proxy(IRREGULAR, { get: (known, name: string) => known[name] ?? resolve(name) });
