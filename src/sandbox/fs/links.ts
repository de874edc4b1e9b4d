import { posix } from "node:path";
import { leavesWorkspace } from "../../gate/paths.ts";
import { GUEST_ROOT } from "../../protocol/changes.ts";
import { guestPath } from "./inode.ts";

/** What a guest sees as the target of a link that leaves the workspace, or a mount. Nothing is there, or can be made there. */
export const NOWHERE = "/outside/the/workspace";

/** The target of the link at `path` on the disk, in the terms of a guest that sees `root` as `at`. */
export function targetForGuest(root: string, path: string, target: string, at = GUEST_ROOT): string {
  const folder = posix.dirname(path);
  if (!target.startsWith("/") && !leavesWorkspace(posix.join(folder, target))) return target;
  const inside = posix.relative(root, posix.resolve(root, folder, target));
  return leavesWorkspace(inside) ? NOWHERE : posix.join(at, inside);
}

/** The target to commit for a link at `path`. `/workspace` means nothing on the host, so it is always relative. */
export function targetForDisk(path: string, target: string): string {
  if (!target.startsWith("/")) return target;
  return posix.relative(posix.dirname(guestPath(path)), target) || ".";
}

/**
 * Whether a link at `path` stays in the workspace whatever the names in its target come to be. So `..` may only lead
 * the target: after a name, which could later become a link, it could climb from anywhere.
 */
export function staysInside(path: string, target: string): boolean {
  const names = target.split("/").filter((name) => name !== "" && name !== ".");
  const climbs = names.lastIndexOf("..") + 1;
  if (target.startsWith("/")) return climbs === 0 && `/${names[0]}` === GUEST_ROOT;
  return climbs < path.split("/").length && names.slice(0, climbs).every((name) => name === "..");
}

/** Whether a link to `target` leads to the same place from both paths, whatever lies on its way. */
export function leadsAlike(from: string, to: string, target: string): boolean {
  if (target.startsWith("/")) return true;
  const [climb = ""] = /^(?:\.\.?(?:\/+|$))*/.exec(target) ?? [];
  return posix.join(from, "..", climb) === posix.join(to, "..", climb);
}
