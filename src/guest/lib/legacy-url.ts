/** `url.parse` and its relatives, from a port of Node's. */
export { format, parse, resolve, resolveObject, Url } from "unenv/node/url";
