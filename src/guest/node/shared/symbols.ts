export const INSPECT = Symbol.for("nodejs.util.inspect.custom");
export const PROMISIFIED = Symbol.for("nodejs.util.promisify.custom");
/** The full stack of an error that shows none, for the report of a failed run. */
export const HIDDEN_STACK = Symbol.for("safeworld.stack");
