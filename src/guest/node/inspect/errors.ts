import { type TypeNames, title } from "./names.ts";
import { indented, type ObjectShape, type Printer } from "./printer.ts";

const FRAME = "\n    at";
/** A stack of up to this many frames is never shortened for repeating itself. */
const USUAL_FRAMES = 10;
const FEWEST_FOLDED = 3;

/** An error's fields may be getters that throw. */
function read(error: object, key: string): unknown {
  try {
    return Reflect.get(error, key);
  } catch {
    return undefined;
  }
}

function stackOf(error: object, printer: Printer): string {
  const stack = read(error, "stack");
  if (typeof stack === "string" && stack) return stack;
  const headline = Error.prototype.toString.call({ name: read(error, "name"), message: read(error, "message") });
  return stack ? `${headline}\n    ${printer.show(stack, 4)}` : headline;
}

/** A stack starts with the error's `name`, which a subclass seldom sets. This puts the class beside it. */
function withClass(stack: string, name: unknown, names: TypeNames): string {
  if (names.kind === null) {
    const [written = ""] = /^\w*Error(?=:|\n|$)/.exec(stack) ?? [];
    return written ? title(names, written) + stack.slice(written.length) : stack;
  }
  const kind = title(names, "Error");
  const written = String(name ?? names.kind);
  const rest = stack.slice(written.length);
  if (!stack.startsWith(written) || !/^(:|\n|$)/.test(rest)) return stack;
  if (typeof (name ?? "") !== "string") return `${written} [${kind}]${rest}`;
  if (!written.endsWith("Error")) return stack;
  return `${kind.includes(written) ? kind : `${kind} [${written}]`}${rest}`;
}

function sharedLength(a: string[], fromA: number, b: string[], fromB: number): number {
  let length = 0;
  while (fromA + length < a.length && a[fromA + length] === b[fromB + length]) length++;
  return length;
}

/** Of the first stretch of frames that the cause's stack has too, only the ends are kept. */
function foldShared(frames: string[], cause: unknown, { options }: Printer): string[] {
  const stack = cause instanceof Error ? read(cause, "stack") : undefined;
  if (typeof stack !== "string" || !stack.includes(FRAME)) return frames;
  const others = stack.slice(stack.indexOf(FRAME) + 1).split("\n");
  for (const [index, frame] of frames.entries()) {
    const folded = sharedLength(frames, index, others, others.indexOf(frame)) - 2;
    if (folded < 2) continue;
    const note = `    ... ${folded} lines matching cause stack trace ...`;
    return frames.toSpliced(index + 1, folded, options.stylize(note, "undefined"));
  }
  return frames;
}

/** Recursion is shown once. */
function foldRepeats(frames: string[], { options }: Printer): string[] {
  if (frames.length <= USUAL_FRAMES) return frames;
  const kept: string[] = [];
  for (let index = 0; index < frames.length; ) {
    const period = frames.indexOf(frames[index] as string, index + 1) - index;
    const times = period > 0 ? Math.floor(sharedLength(frames, index + period, frames, index) / period) : 0;
    if (times * period < FEWEST_FOLDED) {
      kept.push(frames[index++] as string);
      continue;
    }
    const above = times > 1 ? `${period} lines ${times} times...` : "lines ...";
    const note = `    ... collapsed ${times * period} duplicate lines matching above ${above}`;
    kept.push(...frames.slice(index, index + period), options.stylize(note, "undefined"));
    index += (times + 1) * period;
  }
  return kept;
}

export function errorShape(error: object, names: TypeNames, ownKeys: PropertyKey[], printer: Printer): ObjectShape {
  const written = stackOf(error, printer);
  const isInStack = (key: PropertyKey): boolean => {
    if (key !== "name" && key !== "message" && key !== "stack") return false;
    const value = read(error, key);
    return key === "stack" || value === undefined || (typeof value === "string" && written.includes(value));
  };
  const keys = new Set(printer.options.showHidden ? ownKeys : ownKeys.filter((key) => !isInStack(key)));
  if (Object.hasOwn(error, "cause")) keys.add("cause");
  if (Object.hasOwn(error, "errors") && Array.isArray(read(error, "errors"))) keys.add("errors");

  const stack = withClass(written, read(error, "name"), names);
  const message = read(error, "message");
  // A message may hold another error's frames.
  const messageAt = typeof message === "string" ? stack.indexOf(message) : -1;
  const framesAt = stack.indexOf(FRAME, messageAt > 0 ? messageAt + (message as string).length : 0);
  let head = `[${stack}]`;
  if (framesAt >= 0) {
    const frames = foldShared(stack.slice(framesAt + 1).split("\n"), read(error, "cause"), printer);
    head = [stack.slice(0, framesAt), ...foldRepeats(frames, printer)].join("\n");
  }
  return { head: indented(head, printer.indent), keys: [...keys] };
}
