/** What the provider reported, never an estimate. `input` includes the cached tokens. */
export interface Usage {
  requests: number;
  input: number;
  output: number;
  cacheRead: number;
  cacheWrite: number;
}

export function noUsage(): Usage {
  return { requests: 0, input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
}

export function addUsage(total: Usage, more: Usage): void {
  total.requests += more.requests;
  total.input += more.input;
  total.output += more.output;
  total.cacheRead += more.cacheRead;
  total.cacheWrite += more.cacheWrite;
}
