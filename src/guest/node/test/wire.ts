import { inspect } from "node:util";
import { INSPECT } from "../shared/symbols.ts";
import type { TestEvent } from "./events.ts";

/** A test file that runs as a child writes each event on its standard output, as this mark and a line of JSON. */
export const EVENT_MARK = "\u001enode:test\u001e";
/** Set in the environment of such a child. */
export const CHILD_VARIABLE = "NODE_TEST_CONTEXT";

const DEEPEST = 8;

type Packed = [kind: "same" | "missing" | "list" | "object" | "error" | "shown", content?: unknown];

function pack(value: unknown, above: unknown[]): Packed {
  if (value === undefined) return ["missing"];
  if (value === null || typeof value === "string" || typeof value === "boolean" || Number.isFinite(value)) {
    return ["same", value];
  }
  const inner = (member: unknown): Packed => pack(member, [...above, value]);
  const members = (): unknown => Object.entries(value).map(([name, member]) => [name, inner(member)]);
  if (above.length < DEEPEST && !above.includes(value)) {
    if (Array.isArray(value)) return ["list", Array.from(value, inner)];
    if (Object.getPrototypeOf(value) === Object.prototype) return ["object", members()];
    if (value instanceof Error) {
      const { name, message, stack, cause } = value;
      return ["error", [inner({ name, message, stack, ...(cause !== undefined && { cause }) }), ["object", members()]]];
    }
  }
  return ["shown", inspect(value, { depth: above.length < DEEPEST ? 2 : 0 })];
}

function unpack([kind, content]: Packed): unknown {
  if (kind === "list") return (content as Packed[]).map(unpack);
  if (kind === "object")
    return Object.fromEntries((content as [string, Packed][]).map(([name, member]) => [name, unpack(member)]));
  if (kind === "shown") return Object.create({ [INSPECT]: () => content });
  if (kind !== "error") return content;
  const [hidden = {}, visible] = (content as Packed[]).map(unpack) as object[];
  const error = new Error();
  for (const [name, value] of Object.entries(hidden)) {
    Object.defineProperty(error, name, {
      value,
      writable: true,
      configurable: true,
      enumerable: Object.hasOwn(visible ?? {}, name),
    });
  }
  return Object.assign(error, visible);
}

export function eventLine(event: object): string {
  return `${EVENT_MARK}${JSON.stringify(pack(event, []))}\n`;
}

export function parseEvent(json: string): TestEvent {
  return unpack(JSON.parse(json)) as TestEvent;
}
