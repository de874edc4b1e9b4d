/** Adds Node's globals. Each is a getter that loads its unit on first use. */
export function installGlobals(load: (unit: string) => unknown): void {
  Object.assign(globalThis, { global: globalThis });
  for (const name of ["console", "process"]) {
    Object.defineProperty(globalThis, name, { configurable: true, get: () => load(`node/${name}`) });
  }
}
