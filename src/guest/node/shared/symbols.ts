export const INSPECT = Symbol.for("nodejs.util.inspect.custom");
export const PROMISIFIED = Symbol.for("nodejs.util.promisify.custom");
