import { checkInteger, checkObject } from "../shared/checks.ts";

const OUR_SCRIPTS = "safeworld:";
/** Room for our own frames, which count towards V8's limit and are then left out. */
const SPARE_FRAMES = 20;

function allFrames(count: number): NodeJS.CallSite[] {
  const { prepareStackTrace, stackTraceLimit } = Error;
  Error.prepareStackTrace = (_, sites) => sites;
  Error.stackTraceLimit = count;
  const sites = new Error().stack as unknown as NodeJS.CallSite[];
  Object.assign(Error, { prepareStackTrace, stackTraceLimit });
  // Inside a script's own `prepareStackTrace`, V8 gives only text.
  return Array.isArray(sites) ? sites : [];
}

/** The script's own frames, the caller's first. */
export function scriptFrames(count: number): NodeJS.CallSite[] {
  const isOurs = (site: NodeJS.CallSite): boolean => site.getFileName()?.startsWith(OUR_SCRIPTS) ?? false;
  return allFrames(2 * count + SPARE_FRAMES)
    .filter((site) => !isOurs(site))
    .slice(0, count);
}

export function getCallSites(first: unknown = 10, options: unknown = {}): object[] {
  const isOptions = typeof first === "object";
  checkObject(isOptions ? first : options, "options");
  return scriptFrames(isOptions ? 10 : checkInteger(first, "frameCount", 1, 200)).map((site) => ({
    __proto__: null,
    functionName: site.getFunctionName() ?? "",
    scriptName: site.getFileName() ?? "",
    lineNumber: site.getLineNumber(),
    columnNumber: site.getColumnNumber(),
    column: site.getColumnNumber(),
  }));
}
