import { host, load } from "../kernel.ts";
import * as whatwg from "../web/url.ts";
import { checkString, errors } from "./shared/checks.ts";
import { withLazy } from "./shared/lazy.ts";
import { refusing } from "./shared/refusing.ts";

const { URL, URLSearchParams } = whatwg as unknown as typeof import("node:url");
const legacy = (): Units["node/url/legacy"] => load("node/url/legacy");

function refuseWindows(options: { windows?: boolean } | undefined): void {
  if (options?.windows) throw errors().unavailable("A Windows file URL", "Leave out the option `windows`.");
}

function fileURLToPath(given: unknown, options?: object): string {
  refuseWindows(options);
  if (typeof given !== "string" && !(given instanceof URL)) {
    throw errors().wrongType("path", "of type string or an instance of URL", given);
  }
  const { protocol, hostname, pathname } = typeof given === "string" ? new URL(given) : given;
  const refuse = (code: string, message: string): Error => errors().coded(TypeError, `ERR_INVALID_${code}`, message);
  if (protocol !== "file:") throw refuse("URL_SCHEME", "The URL must be of scheme file");
  if (hostname !== "") throw refuse("FILE_URL_HOST", 'File URL host must be "localhost" or empty on linux');
  if (/%2f/i.test(pathname)) throw refuse("FILE_URL_PATH", "File URL path must not include encoded / characters");
  return decodeURIComponent(pathname);
}

function pathToFileURL(path: unknown, options?: object): URL {
  refuseWindows(options);
  checkString(path, "path");
  const resolved = load<typeof import("node:path")>("node/path").resolve(path);
  const slash = path.endsWith("/") && resolved !== "/" ? "/" : "";
  const escaped = encodeURI(resolved.toWellFormed()).replace(/[?#]/g, encodeURIComponent).replaceAll("~", "%7E");
  return new URL(`file://${escaped}${slash}`);
}

function format(url: URL | string, { auth = true, fragment = true, search = true, unicode = false } = {}): string {
  if (!(url instanceof URL)) return legacy().format(url, {});
  const copy = new URL(url);
  if (!auth) Object.assign(copy, { username: "", password: "" });
  if (!fragment) copy.hash = "";
  if (!search) copy.search = "";
  return unicode
    ? copy.href.replace(copy.hostname, () => host("codec", "domain", "unicode", copy.hostname))
    : copy.href;
}

function urlToHttpOptions({ protocol, hostname, hash, search, pathname, href, port, username, password }: URL): object {
  const options = { protocol, hostname: hostname.replace(/^\[|\]$/g, ""), hash, search, pathname };
  return Object.assign(
    Object.create(null),
    { ...options, path: pathname + search, href },
    port && { port: Number(port) },
    (username || password) && { auth: `${decodeURIComponent(username)}:${decodeURIComponent(password)}` },
  );
}

export default withLazy(
  {
    URL,
    URLSearchParams,
    fileURLToPath,
    fileURLToPathBuffer: refusing("url.fileURLToPathBuffer", "Use fileURLToPath."),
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
