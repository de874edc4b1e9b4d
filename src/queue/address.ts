import { misuse } from "../protocol/errors.ts";

/** `redis://HOST:PORT/DB#NAME`. Hosts and workers meet under the name, so each workspace needs its own. */
export interface Address {
  url: string;
  name: string;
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
  return { url: url.href, name, shown: `${url.protocol}//${url.host}${url.pathname}#${name}` };
}
