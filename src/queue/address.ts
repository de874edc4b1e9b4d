import { isIP } from "node:net";
import { misuse } from "../protocol/errors.ts";

/** `redis://HOST:PORT/DB#NAME`. Hosts and workers meet under the name, so each workspace on disk needs its own. */
export interface Address {
  url: string;
  name: string;
  /** The name to ask a TLS server for. TLS has no place for an IP address there. */
  servername: string | undefined;
  /** Without the password. */
  shown: string;
}

export function parseAddress(text: string): Address {
  const url = URL.parse(text);
  const name = url?.hash.slice(1) || "default";
  if (!url?.hostname || !/^rediss?:$/.test(url.protocol) || !/^[\w.-]+$/.test(name)) {
    misuse("A queue's address is redis://HOST:PORT or rediss://HOST:PORT, with an optional #name.");
  }
  url.hash = "";
  const hasServerName = url.protocol === "rediss:" && isIP(url.hostname.replace(/^\[|\]$/g, "")) === 0;
  const servername = hasServerName ? url.hostname.replace(/\.$/, "") : undefined;
  return { url: url.href, name, servername, shown: `${url.protocol}//${url.host}${url.pathname}#${name}` };
}
