import { host, load } from "../../kernel.ts";
import { checkBoolean, checkInteger } from "../shared/checks.ts";

const ipVersion = (text: unknown): number => (`${text}`.length > 256 ? 0 : host("codec", "ipVersion", `${text}`));
const emitter = (): object => new (load<typeof import("node:events")>("node/events"))();
const inspector = (): object => ({ url: () => undefined, console: load("node/console") });
const nothing = (): void => {};

function net(): object {
  // Settings for connections, of which there are none.
  let selectsFamily = true;
  let attemptMs = 250;
  return {
    isIP: ipVersion,
    isIPv4: (text: unknown) => ipVersion(text) === 4,
    isIPv6: (text: unknown) => ipVersion(text) === 6,
    getDefaultAutoSelectFamily: () => selectsFamily,
    setDefaultAutoSelectFamily(value: unknown): void {
      checkBoolean(value, "value");
      selectsFamily = value;
    },
    getDefaultAutoSelectFamilyAttemptTimeout: () => attemptMs,
    setDefaultAutoSelectFamilyAttemptTimeout(value: unknown): void {
      attemptMs = Math.max(10, checkInteger(value, "value", 1, 2 ** 31 - 1));
    },
  };
}

function threads(): object {
  const environment = new Map<unknown, unknown>();
  const untransferable = new WeakSet<object>();
  return {
    ...load("web/message-channel"),
    isMainThread: true,
    isInternalThread: false,
    parentPort: null,
    workerData: null,
    threadId: 0,
    threadName: "",
    resourceLimits: {},
    SHARE_ENV: Symbol.for("nodejs.worker_threads.SHARE_ENV"),
    getEnvironmentData: (key: unknown) => environment.get(key),
    setEnvironmentData: (key: unknown, value: unknown) => void environment.set(key, value),
    // Nothing is ever posted to another thread.
    markAsUncloneable: nothing,
    markAsUntransferable: (value: object) => void (Object(value) === value && untransferable.add(value)),
    isMarkedAsUntransferable: (value: object) => untransferable.has(value),
  };
}

/** What the modules that a guest cannot have can say truthfully, and packages ask as they load. */
export const FACTS: Record<string, () => object> = {
  cluster: () =>
    Object.assign(emitter(), {
      isPrimary: true,
      isMaster: true,
      isWorker: false,
      workers: {},
      settings: {},
      SCHED_NONE: 1,
      SCHED_RR: 2,
      schedulingPolicy: 2,
    }),
  dns: () => ({ ...host("codec", "table", "dns"), promises: load("node/dns.promises") }),
  "dns/promises": () => host("codec", "table", "dns"),
  domain: () => ({ active: null, _stack: [] }),
  http2: () => ({ constants: host("codec", "table", "http2"), sensitiveHeaders: Symbol("sensitiveHeaders") }),
  inspector,
  "inspector/promises": inspector,
  net,
  repl: () => ({ REPL_MODE_SLOPPY: Symbol("repl-sloppy"), REPL_MODE_STRICT: Symbol("repl-strict") }),
  sea: () => ({ isSea: () => false }),
  tls: () => ({ ...host("codec", "table", "tls"), rootCertificates: Object.freeze([]) }),
  v8: () => ({
    serialize: (value: unknown) => load("node/v8/serialize").serialize(value),
    deserialize: (data: ArrayBufferView) => load("node/v8/deserialize").deserialize(data),
    startupSnapshot: { isBuildingSnapshot: () => false },
    // As in Node, unless it was started to collect coverage.
    takeCoverage: nothing,
    stopCoverage: nothing,
  }),
  worker_threads: threads,
};
