import { load } from "../../kernel.ts";

/** Node's coded errors, in Node's words, and the one error for what a guest cannot have. */

type Coded = Error & { code: string };

function inspect(value: unknown, depth = 2): string {
  return load("node/inspect/inspect").inspect(value, { depth });
}

export function coded(Kind: ErrorConstructor, code: string, message: string, name = Kind.name): Coded {
  const error = withDeepStack(() => new Kind(message));
  const header = `${name} [${code}]: ${message}`;
  error.stack = `${error.stack}`.replace(`${Kind.name}: ${message}`, () => header);
  Object.defineProperty(error, "toString", { value: () => header, writable: true, configurable: true });
  return Object.assign(error, { code });
}

/** Our frames are never shown, but they count towards the limit, and could crowd out the script's own. */
export function withDeepStack<Made>(make: () => Made): Made {
  const limit = Error.stackTraceLimit;
  Reflect.set(Error, "stackTraceLimit", limit && limit + 10);
  try {
    return make();
  } finally {
    Reflect.set(Error, "stackTraceLimit", limit);
  }
}

export function received(value: unknown): string {
  if (value === null || value === undefined) return `${value}`;
  if (typeof value === "function") return `function ${value.name}`;
  if (typeof value === "object") {
    return value.constructor?.name ? `an instance of ${value.constructor.name}` : inspect(value, -1);
  }
  const short = typeof value === "string" && value.length > 28 ? `${value.slice(0, 25)}...` : value;
  return `type ${typeof value} (${inspect(short)})`;
}

function roleOf(name: string): string {
  return name.includes(".") ? "property" : "argument";
}

/** `expected` follows "must be", as in "of type string". */
export function wrongType(name: string, expected: string, value: unknown): Coded {
  const subject = name.endsWith(" argument") ? name : `"${name}" ${roleOf(name)}`;
  return coded(TypeError, "ERR_INVALID_ARG_TYPE", `The ${subject} must be ${expected}. Received ${received(value)}`);
}

export function wrongValue(name: string, value: unknown, reason = "is invalid"): Coded {
  return coded(
    TypeError,
    "ERR_INVALID_ARG_VALUE",
    `The ${roleOf(name)} '${name}' ${reason}. Received ${inspect(value)}`,
  );
}

export function missing(...names: string[]): Coded {
  const subject = `${names.map((name) => `"${name}"`).join(" and ")} argument${names.length > 1 ? "s" : ""}`;
  return coded(TypeError, "ERR_MISSING_ARGS", `The ${subject} must be specified`);
}

export function invalidState(problem: string): Coded {
  return coded(Error, "ERR_INVALID_STATE", `Invalid state: ${problem}`);
}

export function outOfRange(name: string, range: string, value: unknown): Coded {
  const isLarge = (typeof value === "bigint" || Number.isInteger(value)) && Math.abs(Number(value)) > 2 ** 32;
  const shown = isLarge ? inspect(value).replace(/\B(?=(\d{3})+n?$)/g, "_") : inspect(value);
  const message = `The value of "${name}" is out of range. It must be ${range}. Received ${shown}`;
  return coded(RangeError, "ERR_OUT_OF_RANGE", message);
}

class AbortError extends Error {
  code = "ABORT_ERR";
  override name = "AbortError";
}

export function aborted(signal?: Pick<AbortSignal, "reason">): Error {
  return new AbortError("The operation was aborted", signal && { cause: signal.reason });
}

export function unavailable(what: string, instead: string): Coded {
  return coded(Error, "ERR_UNAVAILABLE_IN_SANDBOX", `${what} is not available in the sandbox. ${instead}`);
}

export function wrongThis(type: string): Coded {
  return coded(TypeError, "ERR_INVALID_THIS", `Value of "this" must be of type ${type}`);
}

export function illegalConstructor(): Coded {
  return coded(TypeError, "ERR_ILLEGAL_CONSTRUCTOR", "Illegal constructor");
}
