import { type Bytes, Exit, type Process, type Stat, SystemError } from "../system.ts";
import { execute, type Imports, type System } from "./wasm/system.ts";
import { timeCalls } from "./wasm/time.ts";

/**
 * The real jq, built by Emscripten. The package's own JavaScript offers no files, and trims the output, so we answer
 * the system calls. Their names are minified, in this order, in the one build that package.json pins.
 */
const IMPORTS = `assert_fail exit fd_close fd_write fcntl openat date_now fd_read ioctl environ_get resize_heap
  environ_sizes_get readlinkat getcwd call_sighandler proc_exit keepalive_clear gmtime localtime mktime timegm tzset
  strptime fd_seek fd_fdstat_get random_get lstat newfstatat stat fstat abort`.split(/\s+/);
const MINIFIED = "abcdefghijklmnopqrstuvwxyzABCDE";
const EXPORTS = { initialise: "G", main: "H", allocate: "K" };
const ENOTTY = 59;
const SIGABRT = 6;

export function jq(process: Process): Promise<number> {
  const argv = ["jq", ...process.args];
  // Only a saving: a wrong guess costs a second start, or reads ahead and gives the bytes back.
  const namesInput = process.args.some(
    (arg) => /^-[a-zA-Z]*n|^--null-input$/.test(arg) || process.files.find(arg)?.nlink === 1,
  );
  return execute(process, !namesInput, (system) => {
    const calls = systemCalls(system);
    const imports = Object.fromEntries(IMPORTS.map((name, index) => [MINIFIED[index], calls[name]]));
    const exports = system.instantiate("jq", { a: imports });
    exports[EXPORTS.initialise]?.();
    const tableBytes = 4 * (argv.length + 1);
    const table = exports[EXPORTS.allocate]?.(tableBytes + argv.join("\0").length + 1) as number;
    system.putStrings(table, table + tableBytes, argv);
    system.put32(table + tableBytes - 4, 0);
    return exports[EXPORTS.main]?.(argv.length, table);
  });
}

function systemCalls(system: System): Imports {
  const { files, cwd } = system.process;
  const wasi = system.wasi();
  const syscall = <Args extends number[]>(body: (...args: Args) => unknown) => system.call(body, -1);
  const putStat = (at: number, { dev, type, mode, nlink, size }: Stat): void => {
    system.bytes(at, 96).fill(0);
    system.put32(at, dev, (type << 12) | mode, nlink, 0, 0, 0, size, 0, 4096);
  };
  const putPath = (at: number, room: number, path: Bytes): number => {
    if (path.length > room) throw new SystemError("ENAMETOOLONG");
    system.putString(at, path);
    return path.length;
  };
  const abort = (): never => {
    throw new Exit(128 + SIGABRT);
  };
  return {
    ...wasi,
    ...timeCalls(system),
    exit: wasi.proc_exit,
    abort,
    call_sighandler: abort,
    assert_fail(condition: number) {
      system.output.push([2, `jq: Assertion \`${system.string(condition)}' failed.\n`]);
      abort();
    },
    keepalive_clear() {},
    fcntl: () => 0,
    ioctl: () => -ENOTTY,
    resize_heap(bytes: number) {
      system.grow(Math.max((bytes >>> 0) - system.size, 2 ** 22));
      return 1;
    },
    getcwd: syscall((at: number, room: number) => putPath(at, room, `${cwd}\0`)),
    readlinkat: syscall((_: number, path: number, at: number, room: number) => {
      const target = files.readlink(system.string(path));
      return putPath(at, room, target.slice(0, room));
    }),
    openat: syscall((_: number, at: number) => {
      const path = system.string(at);
      return system.add({ path, stream: files.input(path) });
    }),
    stat: syscall((path: number, at: number) => putStat(at, files.stat(system.string(path)))),
    lstat: syscall((path: number, at: number) => putStat(at, files.stat(system.string(path), false))),
    newfstatat: syscall((_: number, path: number, at: number) => putStat(at, files.stat(system.string(path)))),
    fstat: syscall((fd: number, at: number) => putStat(at, files.stat(system.descriptor(fd).path))),
  };
}
