import type { HttpRequest } from "../../../protocol/http.ts";
import { asUrl, fillingOf, later } from "../../kernel/later.ts";
import type { RequestInit } from "./messages.ts";

/** Stands in for a URL that is known only after the commit, while the rest of the request is put together. */
const NO_URL = "https://later.invalid/";

interface Parted {
  input: unknown;
  init: RequestInit;
  /** What a `Request` cannot hold. It goes over what the request gives. */
  late: Partial<Record<keyof HttpRequest, unknown>> & { headers?: object };
}

function isPlain(value: unknown): value is object {
  if (typeof value !== "object" || value === null) return false;
  return Array.isArray(value) || [null, Object.prototype].includes(Object.getPrototypeOf(value));
}

/** A stream, a Blob or an object with its own text is a body as it is in Node. */
function isData(body: object): boolean {
  return Object.getOwnPropertySymbols(body).length === 0 && !Object.hasOwn(body, "toString");
}

/** Takes out of `fetch`'s arguments what is known only after the commit. A body of plain data is sent as JSON, since it may hold some. */
export function parted(input: unknown, given: RequestInit | undefined): Parted {
  const late: Parted["late"] = {};
  const changed: RequestInit = {};
  const { body, headers } = given ?? {};
  if (fillingOf(input)) late.url = asUrl(input as object);
  const lateHeaders = isPlain(headers) ? Object.entries(headers).filter(([, value]) => fillingOf(value)) : [];
  if (lateHeaders.length > 0) {
    changed.headers = Object.entries(headers as object).filter(([, value]) => !fillingOf(value));
    late.headers = Object.fromEntries(lateHeaders.map(([name, value]) => [name.toLowerCase(), later`${value}`]));
  }
  if (Array.isArray(fillingOf(body))) late.body = body;
  else if (fillingOf(body) || (isPlain(body) && isData(body))) late.json = body;
  if (late.body || late.json) changed.body = null;
  // `given` may be a Request, whose members a copy would lack.
  const init = Object.keys(changed).length > 0 ? { ...given, ...changed } : (given ?? {});
  return { input: late.url ? NO_URL : input, init, late };
}
