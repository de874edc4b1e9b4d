import { Buffer } from "node:buffer";
import type { Table } from "../../web/webassembly/types.ts";
import { asWasmFunction, instantiateShipped, WebAssembly } from "../../web/webassembly.ts";
import { errors } from "../shared/checks.ts";

/** SQLite's own build, without the package's JavaScript, whose files could only be in memory. */

const PAGE_BYTES = 65_536;
const PAGES = { initial: 128, maximum: 32_767 };
const GROWTH_PAGES = 64;
const PREFIX = "sqlite3_";

const memory = new WebAssembly.Memory(PAGES);
let bytes = Buffer.from(memory.buffer);

/** Take it anew after each call into SQLite, which may have grown it. */
export function heap(): Buffer {
  return bytes;
}

export function put(at: number, ...values: number[]): void {
  for (const [index, value] of values.entries()) bytes.writeInt32LE(value, at + 4 * index);
}

/** What the C library asks for, apart from files, which vfs.ts gives SQLite directly. */
const SYSTEM: Record<string, unknown> = {
  memory,
  emscripten_date_now: () => Date.now(),
  emscripten_get_heap_max: () => PAGES.maximum * PAGE_BYTES,
  emscripten_resize_heap(size: number): boolean {
    const lacking = Math.ceil(((size >>> 0) - bytes.length) / PAGE_BYTES);
    memory.grow(Math.max(lacking, GROWTH_PAGES));
    bytes = Buffer.from(memory.buffer);
    return true;
  },
  environ_sizes_get(count: number, size: number): void {
    for (const at of [count, size]) put(at, 0);
  },
  environ_get() {},
  _tzset_js() {},
  /** SQLite reads only these fields of a `struct tm`. */
  _localtime_js(seconds: bigint, at: number): void {
    const date = new Date(Number(seconds) * 1000);
    put(
      at,
      date.getSeconds(),
      date.getMinutes(),
      date.getHours(),
      date.getDate(),
      date.getMonth(),
      date.getFullYear() - 1900,
    );
  },
};
const system = new Proxy(SYSTEM, {
  get: (calls, name: string) =>
    calls[name] ??
    (() => {
      throw errors().unavailable(`SQLite's system call ${name}`, "Use the default VFS.");
    }),
});

const exports = instantiateShipped("sqlite", { env: system, wasi_snapshot_preview1: system });
const table = exports.__indirect_function_table as Table;

type Call<Result> = (...args: (number | bigint)[]) => Result;
type Wide = "column_int64" | "value_int64" | "changes64" | "last_insert_rowid";

/** The C API, without the prefix of each name. */
export const c = Object.fromEntries(
  Object.entries(exports).flatMap(([name, value]) =>
    name.startsWith(PREFIX) ? [[name.slice(PREFIX.length), value]] : [],
  ),
) as Record<Wide, Call<bigint>> & Record<Narrow, Call<number>>;

// biome-ignore format: a line for each subject.
type Narrow =
  | "initialize" | "vfs_register" | "malloc" | "free" | "_wasm_db_config_ip"
  | "open_v2" | "close_v2" | "exec" | "errmsg" | "errstr" | "extended_errcode" | "get_autocommit" | "db_filename"
  | "serialize" | "deserialize" | "set_authorizer" | "create_function_v2" | "create_window_function" | "aggregate_context"
  | "prepare_v2" | "step" | "reset" | "finalize" | "sql" | "expanded_sql" | "clear_bindings"
  | `backup_${"init" | "step" | "finish" | "remaining" | "pagecount"}`
  | `bind_parameter_${"count" | "name"}`
  | `${"bind" | "result"}_${"null" | "double" | "int64" | "text" | "blob"}` | "result_error"
  | `${"column" | "value"}_${"type" | "double" | "text" | "blob" | "bytes"}`
  | `column_${"count" | "name" | "decltype" | "origin_name" | "table_name" | "database_name"}`;

(exports.__wasm_call_ctors as () => void)();

/** Gives a function an address in C. */
export function callback(signature: string, body: (...args: never[]) => unknown): number {
  const address = table.grow(1);
  table.set(address, asWasmFunction(signature, body));
  return address;
}

export function allocate(size: number): number {
  const at = c.malloc(size);
  if (at === 0) throw new RangeError("SQLite cannot allocate that much memory.");
  return at;
}

/** Copies to C's memory, with a NUL at the end. The caller frees it. */
export function copyIn(value: string | Uint8Array): [at: number, length: number] {
  const source = typeof value === "string" ? Buffer.from(value) : value;
  const at = allocate(source.length + 1);
  bytes.set(source, at);
  bytes[at + source.length] = 0;
  return [at, source.length];
}

/** Lends C a copy for the length of a call. */
export function lending<Result>(value: string | Uint8Array, use: (at: number, length: number) => Result): Result {
  const [at, length] = copyIn(value);
  try {
    return use(at, length);
  } finally {
    c.free(at);
  }
}

export function textAt(at: number, length = bytes.indexOf(0, at) - at): string {
  return bytes.toString("utf8", at, at + length);
}

export function textOrNull(at: number): string | null {
  return at === 0 ? null : textAt(at);
}

export function bytesAt(at: number, length: number): Uint8Array {
  return new Uint8Array(bytes.subarray(at, at + length));
}

/** Where a call writes its second result. */
export const OUT = allocate(8);

export function out(): number {
  return bytes.readInt32LE(OUT);
}
