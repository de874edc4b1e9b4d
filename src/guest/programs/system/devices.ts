import { host } from "../../kernel.ts";
import { type Bytes, fromArray } from "./bytes.ts";
import { refuse } from "./errors.ts";
import { Stream } from "./streams.ts";

const CHUNK_BYTES = 65_536;

const random = (): Bytes => fromArray(host("codec", "random", CHUNK_BYTES));

/** What each device gives a reader. All of them discard what is written. */
const DEVICES = new Map<string, () => Bytes | undefined>([
  ["/dev/null", () => undefined],
  ["/dev/zero", () => "\0".repeat(CHUNK_BYTES)],
  ["/dev/random", random],
  ["/dev/urandom", random],
]);

const STANDARD = ["/dev/stdin", "/dev/stdout", "/dev/stderr"];

export const deviceNames = (): Bytes[] =>
  [...DEVICES.keys(), ...STANDARD].map((path) => path.slice("/dev/".length)).sort();

export const isDevice = (path: string): boolean => DEVICES.has(path);

export function openDevice(path: string): Stream | undefined {
  if (/^\/dev\/(tcp|udp)\//.test(path)) refuse("A connection through /dev/tcp or /dev/udp", "It has no network.");
  const read = DEVICES.get(path);
  return read && new Stream({ kind: "device", read, write() {} });
}

/** The process's own descriptor that a path stands for. */
export function descriptorNamed(path: string): number | undefined {
  if (!path.startsWith("/dev/")) return undefined;
  if (STANDARD.includes(path)) return STANDARD.indexOf(path);
  return /^\/dev\/fd\/\d+$/.test(path) ? Number(path.slice("/dev/fd/".length)) : undefined;
}
