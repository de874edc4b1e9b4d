import { host, load } from "../kernel.ts";
import * as whatwg from "../web/url.ts";
import { checkObject } from "./shared/checks.ts";
import { withLazy } from "./shared/lazy.ts";
import { fileURLToPath, fileURLToPathBuffer, pathToFileURL } from "./url/files.ts";

const { URL, URLSearchParams } = whatwg as unknown as typeof import("node:url");
const legacy = (): Units["node/url/legacy"] => load("node/url/legacy");

function format(url: URL | string, options?: Record<string, unknown>): string {
  if (!(url instanceof URL)) return legacy().format(url, {});
  if (options) checkObject(options, "options");
  const { auth = true, fragment = true, search = true, unicode = false } = options || {};
  const copy = new URL(url);
  if (!auth) Object.assign(copy, { username: "", password: "" });
  if (!fragment) copy.hash = "";
  if (!search) copy.search = "";
  if (!unicode) return copy.href;
  const before = copy.username || copy.password ? "@" : "//";
  return copy.href.replace(before + copy.hostname, () => before + host("codec", "domain", "unicode", copy.hostname));
}

function urlToHttpOptions(url: URL): object {
  checkObject(url, "url");
  const { protocol, hostname, hash, search, pathname, href, port, username, password } = url;
  const options = { protocol, hostname: hostname?.replace(/^\[|\]$/g, ""), hash, search, pathname };
  return Object.assign(
    Object.create(null),
    { ...url, ...options, path: `${pathname ?? ""}${search ?? ""}`, href },
    port !== "" && { port: Number(port) },
    (username || password) && { auth: `${decodeURIComponent(username)}:${decodeURIComponent(password)}` },
  );
}

export default withLazy(
  {
    URL,
    URLSearchParams,
    fileURLToPath,
    fileURLToPathBuffer,
    pathToFileURL,
    format,
    urlToHttpOptions,
    domainToASCII: (name: unknown): string => host("codec", "domain", "ascii", `${name}`),
    domainToUnicode: (name: unknown): string => host("codec", "domain", "unicode", `${name}`),
    parse: (url: string, query: boolean, slashes?: boolean): object => legacy().parse(url, query, slashes),
    resolve: (from: string, to: string): string => legacy().resolve(from, to),
  },
  {
    URLPattern: () => load("web/url-pattern").URLPattern,
    Url: () => legacy().Url,
    resolveObject: () => legacy().resolveObject,
  },
);
