import punycode from "node:punycode";
import { parse as parseUnordered, Url } from "unenv/node/url";
import { host } from "../../kernel.ts";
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
  const url = Object.assign(Object.create(Url.prototype), blanks, parseUnordered(...args));
  if (url.hostname?.includes("xn--") && /[^\0-\x7f]/.test(args[0])) normalizeHost(url, args[0]);
  return url;
}

/** The port encodes a name as it is written. Node first folds its letters, and refuses one that folds to a delimiter. */
function normalizeHost(url: Url, input: string): void {
  url.hostname = host("codec", "domain", "ascii", punycode.toUnicode(`${url.hostname}`));
  if (url.hostname === "") throw Object.assign(new TypeError("Invalid URL"), { code: "ERR_INVALID_URL", input });
  url.host = url.port ? `${url.hostname}:${url.port}` : url.hostname;
  url.href = url.format();
}
