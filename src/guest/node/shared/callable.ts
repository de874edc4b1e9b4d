/** Node's older classes can also be called without `new`. */
export function callable<Kind extends new (...args: never[]) => object>(Class: Kind): Kind {
  const either = new Proxy(Class, { apply: (target, _, args) => Reflect.construct(target, args) });
  Class.prototype.constructor = either;
  return either;
}
