import { callerIsPackage, onlyPackagesRun } from "../../kernel/caller.ts";
import { answerPart, INSPECT, records, tooEarly } from "../../kernel/later.ts";
import { type Headers, incomplete } from "./headers.ts";

/**
 * A script gets a placeholder for each header of a planned request's answer. An HTTP client in a package inspects headers
 * itself, and would fail on a placeholder, so it sees only a few: enough for it to go on and read the body. A package
 * that runs within a call from the script, as `_.get` does, is asking for the script, and is treated as the script.
 */

export const KEY_HEADER = "idempotency-key";
/** The headers in which a server says what it has made. */
const RESULT_HEADERS = ["etag", "location"];

/** A package that copies the headers by assignment gives its copy this prototype, which answers for all the others. */
const INHERITED = "__proto__";

export function fillWithPlaceholders(headers: Headers, origin: string, key: string): void {
  const refuseScript = (): void => {
    if (!onlyPackagesRun()) throw tooEarly(`${origin}, and with it the list of its headers,`);
  };
  const part = (name: string): object => answerPart(origin, key, ["headers", name]);
  const get = (given: string): unknown => {
    const name = `${given}`.toLowerCase();
    if (name === KEY_HEADER) return key;
    if (name === INHERITED) return record();
    // A client that checks the type then parses the body, and so `answerText` learns that it wants the JSON.
    if (name === "content-type" && callerIsPackage()) return "application/json";
    return RESULT_HEADERS.includes(name) || !onlyPackagesRun() ? part(name) : null;
  };
  const has = (name: string): boolean => {
    if (`${name}`.toLowerCase() !== KEY_HEADER) refuseScript();
    return get(name) !== null;
  };
  const entries = (): Iterator<unknown> => {
    refuseScript();
    return [KEY_HEADER, ...RESULT_HEADERS, INHERITED].map((name) => [name, get(name)]).values();
  };
  const getSetCookie = (): unknown => (onlyPackagesRun() ? [] : answerPart(origin, key, ["cookies"]));
  for (const [name, value] of Object.entries({ get, has, entries, getSetCookie })) {
    Object.defineProperty(headers, name, { value });
  }

  const isHeader = (known: object, name: string | symbol): name is string =>
    typeof name === "string" && !(name in known) && name !== "then" && name !== "toJSON";
  // `node:http` hands out this record, and there the cookies are a list.
  const field = (name: string): unknown =>
    name === "set-cookie" && !onlyPackagesRun() ? getSetCookie() : (get(name) ?? undefined);
  const made = new WeakSet<object>();
  const asRecord: ProxyHandler<object> = {
    get: (known, name) => (isHeader(known, name) ? field(name) : Reflect.get(known, name)),
    has: (known, name) => (isHeader(known, name) ? has(name) : name in known),
    // Without this trap, an assignment would call `getOwnPropertyDescriptor`, and throw.
    set: (known, name, value, owner) => Reflect.set(known, name, value, made.has(owner) ? known : owner),
    getOwnPropertyDescriptor: (known, name) => {
      if (isHeader(known, name)) refuseScript();
      return Reflect.getOwnPropertyDescriptor(known, name);
    },
    ownKeys: (known) => {
      refuseScript();
      return Reflect.ownKeys(known);
    },
  };
  const known = (): object => ({ [KEY_HEADER]: key });
  const record = (): object => {
    const proxy = new Proxy(Object.defineProperty(known(), INSPECT, { value: known }), asRecord);
    made.add(proxy);
    return proxy;
  };
  records.set(headers, record);
  incomplete.set(headers, (name) => {
    if (name && RESULT_HEADERS.includes(name)) throw tooEarly(`${origin}, and with it its ${name} header,`);
    refuseScript();
  });
}
