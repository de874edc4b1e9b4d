import { parse as parseUnordered, Url } from "unenv/node/url";
import { checkString } from "../shared/checks.ts";
import { keepNames } from "../shared/show.ts";

/** `url.parse` and its relatives, from a port of Node's. */
export { format, resolve, resolveObject, Url } from "unenv/node/url";

keepNames({ Url });

const FIELDS = "protocol slashes auth host port hostname hash search query pathname path href".split(" ");

/** The port's fields are in another order than Node's, which shows when a script prints them. */
export function parse(...args: Parameters<typeof parseUnordered>): object {
  checkString(args[0], "url");
  const blanks = Object.fromEntries(FIELDS.map((field) => [field, null]));
  return Object.assign(Object.create(Url.prototype), blanks, parseUnordered(...args));
}
