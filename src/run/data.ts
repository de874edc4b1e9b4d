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

/** About how many values JSON text holds. It costs no memory, where parsing can take thirty times the text's size. */
export function countValues(untrustedJson: string): number {
  let values = 1;
  let inString = false;
  for (let at = 0; at < untrustedJson.length; at++) {
    const char = untrustedJson[at];
    if (char === "\\") at++;
    else if (char === '"') inString = !inString;
    else if (!inString && (char === "," || char === "[" || char === "{")) values++;
  }
  return values;
}

function isDeeperThan(levels: number, data: unknown): boolean {
  if (typeof data !== "object" || data === null) return false;
  return (
    levels === 0 || (Array.isArray(data) ? data : Object.values(data)).some((item) => isDeeperThan(levels - 1, item))
  );
}
