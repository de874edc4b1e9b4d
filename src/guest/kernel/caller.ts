/** The innermost calls on the stack. There are none if `Error` is frozen, or a stack is being formatted already. */
export function callSites(): NodeJS.CallSite[] {
  const { prepareStackTrace, stackTraceLimit } = Error;
  const configure = (prepare: typeof prepareStackTrace, limit: number): void => {
    Reflect.set(Error, "prepareStackTrace", prepare);
    Reflect.set(Error, "stackTraceLimit", limit);
  };
  configure((_, sites) => sites, 20);
  const sites: unknown = new Error().stack;
  configure(prepareStackTrace, stackTraceLimit);
  return Array.isArray(sites) ? sites : [];
}

/** The path of the innermost guest file on the stack. */
export function callerFile(): string | undefined {
  return callSites()
    .map((site) => site.getFileName() ?? undefined)
    .find((file) => file?.startsWith("/"));
}

export function callerIsPackage(): boolean {
  return callerFile()?.includes("/node_modules/") === true;
}

/** Whether a package is running by itself, as after an `await`, and not within a call from the script. */
export function onlyPackagesRun(): boolean {
  const files = callSites().flatMap((site) => (!site.isAsync() && site.getFileName()) || []);
  const guests = files.filter((file) => file.startsWith("/"));
  return guests.length > 0 && guests.every((file) => file.includes("/node_modules/"));
}
