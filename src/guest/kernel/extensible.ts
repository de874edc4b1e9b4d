/** Its constructor gives back any object, so a subclass adds its private fields to that. A WeakMap is far slower. */
export const Extensible = function (this: unknown, object: object): object {
  return object;
} as unknown as new (
  object: object,
) => object;
