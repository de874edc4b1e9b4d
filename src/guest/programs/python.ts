import fs from "node:fs";
import process from "node:process";
import { host } from "../kernel.ts";
import { type Pyodide, startPyodide } from "./python/pyodide.ts";

/** Emscripten has its own. */
const NOT_SHARED = ["dev", "lib", "proc"];
/** Python's status when it could not write the last of its output. */
const NOT_FLUSHED = 120;

const STANDARD_STREAMS: unknown[] = ["/dev/stdin", "/dev/stdout", "/dev/stderr"];

/** As on Linux, a standard stream's name leads to the file that it is redirected to. */
function targetOf(path: unknown): unknown {
  const fd = STANDARD_STREAMS.indexOf(path);
  return fd < 0 ? path : (host("process", "pathOf", fd) ?? path);
}

function shareFiles({ FS }: Pyodide): void {
  for (const entry of fs.readdirSync("/", { withFileTypes: true })) {
    if (!entry.isDirectory() || NOT_SHARED.includes(entry.name)) continue;
    FS.mkdirTree(`/${entry.name}`);
    FS.mount(FS.filesystems.NODEFS, { root: `/${entry.name}` }, `/${entry.name}`);
  }
  FS.chdir(process.cwd());
  // Emscripten sets a new file's mode by chmod, which ignores the umask.
  const { open } = FS;
  FS.open = (path, flags, mode = 0o666) => open(targetOf(path), flags, mode & ~process.umask());
}

function shareStreams(pyodide: Pyodide): void {
  const sink = (fd: number) => ({ write: (bytes: Uint8Array) => fs.writeSync(fd, bytes), isatty: false });
  pyodide.setStdin({ read: (into) => fs.readSync(0, into), isatty: false });
  pyodide.setStdout(sink(1));
  pyodide.setStderr(sink(2));
}

/** The program `python3`, which has a process to itself. */
export default async function python(): Promise<never> {
  const pyodide = await startPyodide();
  shareFiles(pyodide);
  shareStreams(pyodide);
  const setting = JSON.stringify({ args: process.argv.slice(1), env: process.env });
  try {
    const status = pyodide.pyimport("_safeworld").main(setting);
    // This calls the `atexit` functions, and writes what open files still hold.
    return process.exit(pyodide._module._Py_FinalizeEx() < 0 ? NOT_FLUSHED : status);
  } catch (thrown) {
    // As `os._exit` ends the interpreter.
    if (thrown instanceof Error && "status" in thrown) process.exit(Number(thrown.status));
    throw thrown;
  }
}
