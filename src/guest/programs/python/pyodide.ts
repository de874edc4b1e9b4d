import { host, load } from "../../kernel.ts";
import launcher from "./launcher.py";

/** What we use of Pyodide, and of Emscripten's file system. */
export interface Pyodide {
  FS: {
    filesystems: { NODEFS: object };
    mkdirTree(path: string): void;
    mount(type: object, options: { root: string }, at: string): void;
    chdir(path: string): void;
    open(path: unknown, flags: unknown, mode?: number): unknown;
  };
  _module: { _Py_FinalizeEx(): number };
  runPython(code: string): unknown;
  pyimport(name: "_safeworld"): { main(setting: string): number };
  makeMemorySnapshot(): Uint8Array;
  setStdin(source: { read(into: Uint8Array): number; isatty: boolean }): void;
  setStdout(sink: Sink): void;
  setStderr(sink: Sink): void;
}

interface Sink {
  write(bytes: Uint8Array): number;
  isatty: boolean;
}

/** The launcher is written for Python 3.14. */
const OLDEST = 314;

const INSTALL_LAUNCHER = `import sys, types
sys.modules["_safeworld"] = types.ModuleType("_safeworld")
exec(compile(${JSON.stringify(launcher)}, "<safeworld>", "exec"), sys.modules["_safeworld"].__dict__)`;

/** An interpreter that has the launcher, and knows nothing yet of this process. */
export async function startPyodide(): Promise<Pyodide> {
  const { folder, snapshot } = host("python", "open");
  const { loadPyodide, version } = (await load("loader/es-modules").importFrom(
    `${folder}/package.json`,
    "./pyodide.mjs",
  )) as {
    loadPyodide(options: object): Promise<Pyodide>;
    version: string;
  };
  if (Number.parseInt(version, 10) < OLDEST)
    throw new Error(`Python needs pyodide ${OLDEST} or later, and this is ${version}.`);
  const pyodide = await loadPyodide({
    indexURL: folder,
    env: { HOME: "/", PYTHONINSPECT: "" },
    _sysExecutable: "/usr/bin/python3",
    ...(snapshot ? { _loadSnapshot: snapshot } : { _makeSnapshot: true }),
  });
  if (snapshot) {
    // Pyodide would hold it, against the memory limit.
    (snapshot.buffer as ArrayBuffer).transfer(0);
  } else {
    pyodide.runPython(INSTALL_LAUNCHER);
    host("python", "keep", pyodide.makeMemorySnapshot());
  }
  return pyodide;
}
