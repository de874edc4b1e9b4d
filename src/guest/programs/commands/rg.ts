import { DIRECTORY, FILE, SYMLINK } from "../../../protocol/file-calls.ts";
import { type Bytes, joinPath, type Process, refuse, type Stat, SystemError } from "../system.ts";
import { execute, type Imports, type System } from "./wasm/system.ts";

/** The real ripgrep, built for WASI. These addresses belong to the one build that package.json pins. */
const STATIC_DATA = 2 ** 20;
const WORKING_DIRECTORY = 1_801_568;

const ROOT_FD = 3;
const FILE_TYPES: Record<number, number> = { [DIRECTORY]: 3, [FILE]: 4, [SYMLINK]: 7 };
const SHORT_WITH_VALUE = /^-([^ABCEMTdefgjmrt]*)(?:(.)(.*))?$/s;
const LONG_WITH_VALUE = new Set(
  `after-context before-context color colors context context-separator dfa-size-limit encoding engine
  field-context-separator field-match-separator file generate glob hostname-bin hyperlink-format iglob ignore-file
  max-columns max-count max-depth maxdepth max-filesize path-separator pre pre-glob regex-size-limit regexp replace sort
  sortr threads type type-add type-clear type-not`.split(/\s+/),
);

export function rg(process: Process): Promise<number> {
  const { options, operands, names } = splitArguments(process.args);
  if (["P", "pcre2", "engine=pcre2"].some((name) => names.has(name))) refuse("rg: PCRE2", "Use grep -rP.");
  if (["z", "search-zip", "pre"].some((name) => names.has(name))) refuse("rg: a search through another program");
  const hasPattern = ["e", "f", "regexp", "file"].some((name) => names.has(name));
  // Under WASI it cannot tell whether its input is a pipe, and it has one thread.
  const readsStdin =
    process.stdin.channel.kind !== "device" &&
    operands.length === (hasPattern ? 0 : 1) &&
    !["files", "type-list", "f=-", "file=-"].some((name) => names.has(name));
  const argv = ["rg", ...options, "--threads=1", "--", ...operands, ...(readsStdin ? ["-"] : [])];
  return execute(process, readsStdin, (system) => {
    const exports = system.instantiate("rg", { wasi_snapshot_preview1: systemCalls(system, argv) });
    // WASI has no working directory but the C library's own, by which it finds the ignore files of parent folders.
    const cwd = system.grow(process.cwd.length + 1);
    system.putString(cwd, process.cwd);
    system.put32(WORKING_DIRECTORY, cwd);
    system.add({ path: "/" });
    exports._start?.();
  });
}

/** `names` has each option, and also `option=value`. */
function splitArguments(args: readonly Bytes[]): { options: Bytes[]; operands: Bytes[]; names: Set<Bytes> } {
  const [options, operands, names] = [[] as Bytes[], [] as Bytes[], new Set<Bytes>()];
  const rest = [...args];
  for (let arg = rest.shift(); arg !== undefined && arg !== "--"; arg = rest.shift()) {
    if (!/^-./s.test(arg)) {
      operands.push(arg);
      continue;
    }
    options.push(arg);
    const long = /^--()([^=]*)(?:=(.*))?$/s.exec(arg);
    const [, letters = "", name, attached] = long ?? SHORT_WITH_VALUE.exec(arg) ?? [];
    for (const letter of letters) names.add(letter);
    if (name === undefined) continue;
    const isApart = long ? attached === undefined && LONG_WITH_VALUE.has(name) : attached === "";
    if (isApart && rest.length === 0) refuse(`rg: ${arg} without a value`);
    if (isApart) options.push(rest.shift() as Bytes);
    names.add(name).add(`${name}=${isApart ? options.at(-1) : attached}`);
  }
  return { options, operands: operands.concat(rest), names };
}

function systemCalls(system: System, argv: Bytes[]): Imports {
  const { files } = system.process;
  const listings = new WeakMap<object, ReturnType<typeof files.list>>();

  /**
   * The C library drops an absolute path's first slash by stepping over it in an aligned buffer, so it is still there
   * to see. For the root itself it passes a constant ".".
   */
  function pathAt(fd: number, at: number, length: number): Bytes {
    const path = system.string(at, length);
    if (fd !== ROOT_FD) return joinPath(system.descriptor(fd).path, path);
    if (at >= STATIC_DATA && at < WORKING_DIRECTORY) return "/";
    return at % 4 !== 0 && system.string(at - 1, 1) === "/" ? `/${path}` : path;
  }

  function putStat(at: number, { dev, ino, type, nlink, size, atimeMs, mtimeMs, birthtimeMs }: Stat): void {
    system.put64(at, dev, ino, FILE_TYPES[type] ?? 0, nlink, size, atimeMs * 1e6, mtimeMs * 1e6, birthtimeMs * 1e6);
  }

  const unused = system.call(() => {
    throw new SystemError("ENOTSUP");
  });
  return {
    ...system.wasi(),
    poll_oneoff: unused,
    fd_fdstat_set_flags: unused,
    sched_yield: () => 0,
    args_sizes_get: system.call((count: number, size: number) => system.putSizes(count, size, argv)),
    args_get: system.call((table: number, at: number) => system.putStrings(table, at, argv)),
    clock_time_get: system.call((_: number, __: bigint, at: number) => system.put64(at, Date.now() * 1e6)),
    fd_prestat_get: system.call((fd: number, at: number) => {
      system.descriptor(fd);
      system.put32(at, 0, "/".length);
    }),
    fd_prestat_dir_name: system.call((_: number, at: number) => system.putString(at, "/")),
    fd_filestat_get: system.call((fd: number, at: number) => putStat(at, files.stat(system.descriptor(fd).path))),
    path_filestat_get: system.call((fd: number, follow: number, path: number, length: number, at: number) =>
      putStat(at, files.stat(pathAt(fd, path, length), follow !== 0)),
    ),
    path_readlink: system.call((fd: number, path: number, length: number, at: number, room: number, size: number) => {
      const target = files.readlink(pathAt(fd, path, length)).slice(0, room);
      system.putString(at, target);
      system.put32(size, target.length);
    }),
    path_open: system.call((fd: number, _: number, at: number, length: number, flags: number, ...rest: number[]) => {
      const path = pathAt(fd, at, length);
      const descriptor = flags & 2 ? { path } : { path, stream: files.input(path) };
      if (flags & 2) listings.set(descriptor, files.list(path));
      system.put32(rest.at(-1) as number, system.add(descriptor));
    }),
    fd_readdir: system.call((fd: number, at: number, room: number, cookie: bigint, size: number) => {
      const entries = listings.get(system.descriptor(fd)) ?? [];
      let packed = "";
      for (let index = Number(cookie); index < entries.length && packed.length < room; index++) {
        const { name, type } = entries[index] as (typeof entries)[number];
        // The next cookie, an inode that is not 0, the name's length and the type.
        packed += [index + 1, 0, 1, 0, name.length, FILE_TYPES[type] ?? 0].map(littleEndian).join("") + name;
      }
      system.putString(at, packed.slice(0, room));
      system.put32(size, Math.min(room, packed.length));
    }),
  };
}

const littleEndian = (n: number): Bytes => String.fromCharCode(n & 255, (n >> 8) & 255, (n >> 16) & 255, n >>> 24);
