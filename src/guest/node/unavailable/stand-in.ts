import { host, load } from "../../kernel.ts";
import { refusing, refusingAll } from "../shared/refusing.ts";

/** The build makes a unit for each module in unavailable/modules.json, which calls `standIn`. */

const ipVersion = (text: unknown): number => (`${text}`.length > 256 ? 0 : host("codec", "ipVersion", `${text}`));

/** What these modules can say truthfully, and packages ask as they load. */
const FACTS: Record<string, () => object> = {
  cluster: () => ({ isPrimary: true, isMaster: true, isWorker: false, workers: {} }),
  dns: () => ({ promises: load("node/dns.promises") }),
  domain: () => ({ active: null }),
  http: () => ({ ...host("codec", "table", "http"), globalAgent: {}, maxHeaderSize: 16_384 }),
  http2: () => ({ constants: host("codec", "table", "http2") }),
  https: () => ({ globalAgent: {} }),
  inspector: () => ({ url: () => undefined }),
  net: () => ({
    isIP: ipVersion,
    isIPv4: (text: unknown) => ipVersion(text) === 4,
    isIPv6: (text: unknown) => ipVersion(text) === 6,
  }),
  sea: () => ({ isSea: () => false }),
  worker_threads: () => ({
    ...load("web/message-channel"),
    isMainThread: true,
    parentPort: null,
    workerData: null,
    threadId: 0,
    // Nothing is ever posted to another thread.
    markAsUncloneable: () => {},
    markAsUntransferable: () => {},
  }),
};

export function standIn(name: string, members: string, instead: string): object {
  const whole = name === "test" ? refusing("node:test", instead) : {};
  return Object.assign(whole, refusingAll(name, members, instead), FACTS[name]?.());
}
