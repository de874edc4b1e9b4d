import type { Request } from "./messages.ts";

const CONDITIONS = ["if-match", "if-modified-since", "if-none-match", "if-range", "if-unmodified-since"];
const UNCACHED = { pragma: "no-cache", "cache-control": "no-cache" };

function cacheHeaders({ cache, headers }: Request): Record<string, string> {
  if (cache === "no-cache") return { "cache-control": "max-age=0" };
  const isConditional = cache === "default" && CONDITIONS.some((name) => headers.has(name));
  return isConditional || cache === "no-store" || cache === "reload" ? UNCACHED : {};
}

function refererOf({ referrer, referrerPolicy, url }: Request): string | undefined {
  if (!/^https?:/.test(referrer) || referrerPolicy === "no-referrer") return undefined;
  const policy = referrerPolicy || "strict-origin-when-cross-origin";
  const from = Object.assign(new URL(referrer), { username: "", password: "", hash: "" });
  const to = new URL(url);
  const isLocal = /^(127\.[\d.]+|\[::1\]|(.*\.)?localhost)$/.test(to.hostname);
  const isDowngrade = from.protocol === "https:" && to.protocol !== "https:" && !isLocal;
  const isCross = from.origin !== to.origin;
  if ((isDowngrade && /^strict|downgrade$/.test(policy)) || (isCross && policy === "same-origin")) return undefined;
  const isCut = policy === "origin" || policy === "strict-origin" || (isCross && policy.endsWith("cross-origin"));
  return isCut ? `${from.origin}/` : from.href;
}

/** The headers that Node's `fetch` makes of a request's options. The request's own go over them. */
export function impliedHeaders(request: Request): Record<string, string> {
  const referer = refererOf(request);
  return {
    ...cacheHeaders(request),
    ...(referer && { referer }),
    // The range would be one of the compressed bytes.
    ...(request.headers.has("range") && { "accept-encoding": "identity" }),
  };
}
