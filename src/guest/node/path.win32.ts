import posix from "node:path";
import { basename, delimiter, dirname, extname, format, isAbsolute, parse, sep } from "path-unified/win32";
import { globMatcher } from "./path/matches-glob.ts";
import { checkString } from "./shared/checks.ts";

/** path-unified predates Node's rules for devices, such as `CON:` and `\\.\PIPE`. These are the functions that have them. */

interface Rooted {
  /** A drive such as `C:`, a share, a namespace such as `\\?`, or nothing. */
  device: string;
  hasRoot: boolean;
  rest: string;
}

const RESERVED = /^(?:CON|PRN|AUX|NUL|(?:COM|LPT)[1-9¹²³]):/i;
const NAMESPACE = /^\\\\[.?]$/;

const backslashed = (path: string): string => path.replaceAll("/", "\\");
const isSameName = (a: string, b: string): boolean => a.toLowerCase() === b.toLowerCase();

function split(path: string): Rooted {
  const [unc, server = "", share] = /^(\\\\[^\\]+)\\+([^\\]+)/.exec(path) ?? [];
  if (NAMESPACE.test(server)) return { device: server, hasRoot: true, rest: path.slice(server.length + 1) };
  if (unc) return { device: `${server}\\${share}`, hasRoot: true, rest: path.slice(unc.length) };
  const [device = ""] = /^[a-z]:/i.exec(path) ?? [];
  return { device, hasRoot: path[device.length] === "\\", rest: path.slice(device.length) };
}

/** Without `.`, `..` and spare separators. */
function tidied({ hasRoot, rest }: Rooted): string {
  const names: string[] = [];
  for (const name of rest.split("\\")) {
    if (name === ".." && (hasRoot || (names.at(-1) ?? "..") !== "..")) names.pop();
    else if (name !== "" && name !== ".") names.push(name);
  }
  return names.join("\\");
}

/** A reserved name is a device too, at the start of a path or of a namespace. */
function splitReserved(path: string): Rooted {
  const parts = split(path);
  const [name] = RESERVED.exec(parts.rest) ?? [];
  if (!name || (parts.device && !NAMESPACE.test(parts.device))) return parts;
  return { ...parts, device: parts.device ? `\\\\?\\${name}` : name, rest: parts.rest.slice(name.length) };
}

function normalize(given: unknown): string {
  checkString(given, "path");
  const path = backslashed(given);
  const parts = splitReserved(path);
  const { device, hasRoot } = parts;
  const names = tidied(parts) || (hasRoot ? "" : ".");
  const tail = names && path.endsWith("\\") ? `${names}\\` : names;
  if (hasRoot) return `${device}\\${tail}`;
  // A leading `.\` keeps Windows from reading a relative path as one on a drive or a device.
  const resemblesDrive = !device && path.length > 1 && (/^[a-z]:/i.test(tail) || /:(\\|$)/.test(path));
  const resemblesDevice = RESERVED.test(path.includes(":") ? path : `${path.slice(0, -1)}:`);
  return `${resemblesDrive || resemblesDevice ? ".\\" : ""}${device}${tail}`;
}

function join(...given: string[]): string {
  for (const part of given) checkString(part, "path");
  const parts = given.filter(Boolean);
  // Only the first part can name a server.
  const isUnc = /^[\\/]{2}[^\\/]/.test(parts[0] ?? "");
  const joined = isUnc ? parts.join("\\") : parts.join("\\").replace(/^[\\/]{2,}/, "\\");
  return joined.split("\\").some((name) => RESERVED.test(name)) ? backslashed(joined) : normalize(joined);
}

function resolve(...given: unknown[]): string {
  const found: Rooted = { device: "", hasRoot: false, rest: "" };
  for (let at = given.length - 1; at >= -1 && !(found.hasRoot && found.device); at--) {
    const path = at < 0 ? posix.resolve() : given[at];
    checkString(path, `paths[${at}]`);
    const { device, hasRoot, rest } = split(backslashed(path));
    if (device && found.device && !isSameName(device, found.device)) continue;
    found.device ||= device;
    if (!found.hasRoot) Object.assign(found, { hasRoot, rest: `${rest}\\${found.rest}` });
  }
  return `${found.device}\\${tidied(found)}`;
}

function relative(from: unknown, to: unknown): string {
  checkString(from, "from");
  checkString(to, "to");
  const namesOf = (path: string): string[] => resolve(path).split("\\").filter(Boolean);
  const [start, end] = [namesOf(from), namesOf(to)];
  const differsAt = start.findIndex((name, at) => !isSameName(name, end[at] ?? ""));
  if (differsAt === 0 && end.length > 0) return resolve(to);
  const shared = differsAt < 0 ? start.length : differsAt;
  return [...start.slice(shared).fill(".."), ...end.slice(shared)].join("\\");
}

function toNamespacedPath(path: unknown): unknown {
  if (typeof path !== "string" || path === "") return path;
  const resolved = resolve(path);
  if (resolved.length <= 2) return path;
  if (/^\\\\[^.?]/.test(resolved)) return `\\\\?\\UNC${resolved.slice(1)}`;
  return resolved.startsWith("\\") ? resolved : `\\\\?\\${resolved}`;
}

const win32 = {
  ...{ resolve, normalize, isAbsolute, join, relative, toNamespacedPath, dirname, basename, extname, format, parse },
  ...{ matchesGlob: globMatcher(true), sep, delimiter, posix, _makeLong: toNamespacedPath },
};

export default Object.assign(win32, { win32 });
