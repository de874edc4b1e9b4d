/** Where guests see a Pyodide that is installed beside safeworld, once one has run it. */
export const PYODIDE_ROOT = "/pyodide";

export const NO_PYTHON = "Python needs the npm package pyodide, installed beside safeworld or in its packages.";

export interface PythonCalls {
  isInstalled(): boolean;
  /** For the shipped program `python`: the package's folder, and the memory of an interpreter that had just started. */
  open(): { folder: string; snapshot: Uint8Array | undefined };
  /** Only the call that follows an `open` with no snapshot counts. The program makes it before it runs a guest's code. */
  keep(snapshot: Uint8Array): void;
}
