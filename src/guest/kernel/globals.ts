import { ASYNC, EVAL, IMPORTER, KNOWN, STARTED } from "../../protocol/insertions.ts";

/** Each of Node's globals, and those that rewritten code uses, under the unit that exports it. */
const EXPORTED: Record<string, string[] | null> = {
  // V8 makes such an object as a dictionary, and not with a new hidden class for each property in each context.
  __proto__: null,
  "node/buffer": ["Buffer", "atob", "btoa"],
  "node/timers": ["setTimeout", "clearTimeout", "setInterval", "clearInterval", "setImmediate", "clearImmediate"],
  "node/perf_hooks": ["performance", "PerformanceObserver"],
  "node/stream.web": [
    "ReadableStream",
    "WritableStream",
    "TransformStream",
    "TextEncoderStream",
    "TextDecoderStream",
    "CompressionStream",
    "DecompressionStream",
    "ByteLengthQueuingStrategy",
    "CountQueuingStrategy",
  ],
  "web/abort": ["AbortController", "AbortSignal"],
  "kernel/async": [ASYNC, "AsyncDisposableStack"],
  "kernel/eval": [EVAL],
  "kernel/later": [KNOWN],
  "web/blob": ["Blob", "File"],
  "web/clone": ["structuredClone"],
  "web/dom-exception": ["DOMException"],
  "web/event-target": ["Event", "CustomEvent", "EventTarget"],
  "web/fetch/fetch": ["fetch", "Headers", "Request", "Response"],
  "web/form-data": ["FormData"],
  "loader/main": [IMPORTER, STARTED],
  "kernel/promises": ["Promise"],
  "web/webassembly": ["WebAssembly"],
  "web/websocket": ["WebSocket"],
  "web/message-channel": ["MessageChannel", "MessagePort", "MessageEvent"],
  "web/url-pattern": ["URLPattern"],
  "kernel/microtask": ["queueMicrotask"],
  "web/navigator": ["navigator"],
  "web/text": ["TextEncoder", "TextDecoder"],
  "web/url": ["URL", "URLSearchParams"],
  "web/crypto": ["crypto", "Crypto"],
  "web/subtle-crypto": ["SubtleCrypto"],
  "node/crypto/keys": ["CryptoKey"],
};

/** Adds Node's globals. Each is a getter that loads its unit on first use. */
export function installGlobals(load: (unit: string) => unknown): void {
  const global = globalThis;
  const { defineProperty } = Reflect;
  const lazy = (name: string, make: () => unknown): void => {
    const set = (value: unknown): unknown => {
      defineProperty(global, name, { value, writable: true, configurable: true });
      return value;
    };
    defineProperty(global, name, { configurable: true, get: () => set(make()), set });
  };
  Reflect.set(global, "global", global);
  Object.defineProperty(globalThis, Symbol.toStringTag, { value: "global", configurable: true });
  for (const name of ["console", "process"]) lazy(name, () => load(`node/${name}`));
  for (const unit in EXPORTED) {
    for (const name of EXPORTED[unit] ?? []) lazy(name, () => Reflect.get(load(unit) as object, name));
  }
  Reflect.deleteProperty(Atomics, "waitAsync");
  if ("Temporal" in globalThis) coarsenTemporal();
  lazy("FinalizationRegistry", () => inert().FinalizationRegistry);
}

function inert(): Record<string, unknown> {
  return {
    FinalizationRegistry: class {
      register(): void {}
      unregister(): boolean {
        return false;
      }
    },
  };
}

/** Its clock counts nanoseconds. */
function coarsenTemporal(): void {
  const { Instant, Now } = Temporal;
  const { now } = Date;
  const instant = (): Temporal.Instant => Instant.fromEpochMilliseconds(now());
  const zoned = (zone = Now.timeZoneId()): Temporal.ZonedDateTime => instant().toZonedDateTimeISO(zone);
  Object.assign(Now, {
    instant,
    zonedDateTimeISO: zoned,
    plainDateTimeISO: (zone?: string) => zoned(zone).toPlainDateTime(),
    plainTimeISO: (zone?: string) => zoned(zone).toPlainTime(),
  });
}
