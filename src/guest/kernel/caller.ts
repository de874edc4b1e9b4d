/** The path of the innermost guest file on the stack. */
export function callerFile(): string | undefined {
  const { prepareStackTrace, stackTraceLimit } = Error;
  const files: typeof prepareStackTrace = (_, sites) => sites.map((site) => site.getFileName());
  Object.assign(Error, { prepareStackTrace: files, stackTraceLimit: 20 });
  const stack = new Error().stack as unknown as (string | undefined)[];
  Object.assign(Error, { prepareStackTrace, stackTraceLimit });
  return stack.find((file) => file?.startsWith("/"));
}
