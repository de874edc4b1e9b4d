import { host, load } from "../../kernel.ts";
import * as whatwg from "../../web/url.ts";
import { checkString, errors } from "../shared/checks.ts";

/** Between paths and `file:` URLs. */

type Platform = { windows?: boolean } | null;

const { URL } = whatwg as unknown as typeof import("node:url");

function refusal(code: string, message: string, input?: URL): Error {
  return Object.assign(errors().coded(TypeError, `ERR_INVALID_${code}`, message), input && { input });
}

function fileUrl(given: unknown, windows: boolean | undefined): URL {
  const url = typeof given === "string" ? new URL(given) : given;
  if (!(url instanceof URL)) throw errors().wrongType("path", "of type string or an instance of URL", given);
  if (url.protocol !== "file:") throw refusal("URL_SCHEME", "The URL must be of scheme file");
  if (!windows && url.hostname) throw refusal("FILE_URL_HOST", 'File URL host must be "localhost" or empty on linux');
  return url;
}

/** The path, with its escapes still in it. */
function escapedPath(url: URL, windows: boolean | undefined): string {
  if (!windows) return url.pathname;
  const path = url.pathname.replaceAll("/", "\\");
  if (url.hostname) return `\\\\${host("codec", "domain", "unicode", url.hostname)}${path}`;
  if (/^\\[a-z](:|%3a)/i.test(path)) return path.slice(1);
  throw refusal("FILE_URL_PATH", "File URL path must be absolute", url);
}

export function fileURLToPath(given: unknown, options?: Platform): string {
  const windows = options?.windows;
  const url = fileUrl(given, windows);
  if ((windows ? /%2f|%5c/i : /%2f/i).test(url.pathname)) {
    throw refusal(
      "FILE_URL_PATH",
      `File URL path must not include encoded ${windows ? "\\ or /" : "/"} characters`,
      url,
    );
  }
  return decodeURIComponent(escapedPath(url, windows));
}

export function fileURLToPathBuffer(given: unknown, options?: Platform): Buffer {
  const path = escapedPath(fileUrl(given, options?.windows), options?.windows);
  return load<{ unescapeBuffer(text: string): Buffer }>("node/querystring").unescapeBuffer(path);
}

function urlAt(server: string, path: string): URL {
  const escaped = encodeURI(path.toWellFormed()).replace(/[?#]/g, encodeURIComponent).replaceAll("~", "%7E");
  return new URL(`file://${server}${escaped.startsWith("/") ? "" : "/"}${escaped}`);
}

export function pathToFileURL(path: unknown, options?: Platform): URL {
  checkString(path, "path");
  const { posix, win32 } = load<typeof import("node:path")>("node/path");
  const windows = options?.windows;
  const slashed = (text: string): string => (windows ? text.replaceAll("\\", "/") : text);
  const local = windows ? path.replace(/^\\\\\?\\(?=[a-z]:)/i, "") : path;
  if (windows && local.startsWith("\\\\")) {
    const [, server, rest] = /^\\\\(?:\?\\UNC\\)?([^\\]*)(\\.*)?$/s.exec(local) ?? [];
    if (!rest) throw errors().wrongValue("path", path, "Missing UNC resource path");
    if (!server) throw errors().wrongValue("path", path, "Empty UNC servername");
    return urlAt(server.replace(/[?#/].*/s, ""), slashed(rest));
  }
  const resolved = slashed((windows ? win32 : posix).resolve(local));
  return urlAt("", slashed(path).endsWith("/") && !resolved.endsWith("/") ? `${resolved}/` : resolved);
}
