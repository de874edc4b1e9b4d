import { disguise, natives } from "./natives.ts";

type Formatter = typeof Error.prepareStackTrace;

const STAND_INS = "safeworld:kernel/async";

/**
 * Keeps the stand-ins of async functions from a guest that uses V8's stack trace API, as to find its caller. It cannot
 * wait for kernel/async.ts, which may load before a guest has changed `Error`, or after, or never.
 */
export function hideStandIns(): void {
  const { captureStackTrace: capture } = Error;
  const { captureStackTrace } = {
    // After an `await`, only the original is on the stack.
    captureStackTrace(target: object, above?: object): void {
      capture(target, (natives.standIns?.originalOf(above) ?? above ?? captureStackTrace) as () => void);
    },
  };
  Error.captureStackTrace = disguise(captureStackTrace, capture);

  const filters = new WeakSet<Formatter>();
  let formatter: Formatter;
  const set = (format: Formatter): void => {
    formatter = format;
    if (typeof format !== "function" || filters.has(format)) return;
    formatter = (error, sites) => format.call(Error, error, sites.filter(isNoStandIn));
    filters.add(formatter);
  };
  set(Error.prepareStackTrace);
  Reflect.defineProperty(Error, "prepareStackTrace", {
    configurable: true,
    enumerable: false,
    get: () => formatter,
    set,
  });
}

function isNoStandIn(site: NodeJS.CallSite): boolean {
  return site.getFileName() !== STAND_INS;
}
