import { leavesWorkspace, normalPath } from "../gate/paths.ts";
import { GUEST_ROOT } from "../protocol/changes.ts";
import { misuse } from "../protocol/errors.ts";
import { isWithin } from "../util/paths.ts";
import { printableLine } from "../util/printable.ts";
import { clipped } from "../util/words.ts";

/** A guest is held to these too. */
const MAX_BYTES = { name: 255, path: 4000 };
const MAX_NAMES = 256;

/** A path from the host's caller, in normal form. It may be given as the guest sees it, under `/workspace`. */
export function pathInside(method: string, given: string): string {
  const refuse = (why: string): never => misuse(`${method}: the path '${printableLine(clipped(given, 200))}' ${why}.`);
  if (given.includes("\0") || !given.isWellFormed()) refuse("holds a character that no file name can");
  const path = normalPath(isWithin(given, GUEST_ROOT) ? `.${given.slice(GUEST_ROOT.length)}` : given);
  if (leavesWorkspace(path)) refuse("is outside the workspace. Give a relative one, such as in/orders.csv");
  if (Buffer.byteLength(path) > MAX_BYTES.path) refuse(`is longer than ${MAX_BYTES.path} bytes`);
  const names = path.split("/");
  if (names.length > MAX_NAMES) refuse(`is more than ${MAX_NAMES} folders deep`);
  if (names.some((name) => Buffer.byteLength(name) > MAX_BYTES.name)) {
    refuse(`has a name longer than ${MAX_BYTES.name} bytes`);
  }
  return path;
}
