/** Deeper data would overflow the stack of whatever in the host walks it, `JSON.stringify` included. */
const MAX_DEPTH = 1000;

/** A guest's JSON text as data that is safe to hand on. */
export function parseData(untrustedJson: string): { data: unknown } | { fault: string } {
  let data: unknown;
  try {
    data = JSON.parse(untrustedJson);
  } catch {
    return { fault: "is not JSON" };
  }
  const tooDeep = untrustedJson.length > 2 * MAX_DEPTH && isDeeperThan(MAX_DEPTH, data);
  return tooDeep ? { fault: `is nested deeper than the limit of ${MAX_DEPTH} levels` } : { data };
}

function isDeeperThan(levels: number, data: unknown): boolean {
  if (typeof data !== "object" || data === null) return false;
  return (
    levels === 0 || (Array.isArray(data) ? data : Object.values(data)).some((item) => isDeeperThan(levels - 1, item))
  );
}
