import { DIRECTORY, FILE, SYMLINK } from "../../protocol/file-calls.ts";
import { release } from "./contents.ts";
import { fail } from "./errno.ts";
import { EXECUTE, WRITE } from "./guard.ts";
import { guestPath, Inode, inWorkspace } from "./inode.ts";
import { leadsAlike, NOWHERE, staysInside } from "./links.ts";
import { isLonger, MAX_PATH_BYTES, occupant, type Place } from "./paths.ts";
import { carry } from "./scratch.ts";
import type { View } from "./view.ts";

/** Making, moving and removing names. Each operation does all that can fail before it changes anything. */

const MAX_DEPTH = 256;

export function create(view: View, { folder, path }: Place, type: number, mode: number): Inode {
  view.guard.permit(folder, WRITE | EXECUTE);
  checkFits(view, path);
  const inode = Inode.fresh(type, path, checkedMode(mode, 0));
  view.journal.put(path, inode);
  return attach(view, folder, inode);
}

/** The permission bits of `mode`, which may keep the special bits of `old` and add none. */
export function checkedMode(mode: number, old: number): number {
  if (mode & 0o7000 & ~old) fail("EPERM", "The setuid, setgid and sticky bits cannot be added.");
  return mode & 0o7777;
}

export function mkdir(view: View, path: string, mode: number, mayExist: boolean): boolean {
  const place = view.paths.locate(path, false);
  // Making sure of a folder that is there changes nothing, so it needs no permission to write.
  const isSeen = place.inode && view.guard.shows(place.inode);
  const isGranted = place.aliases.length === 0 && view.guard.allows("fs.mkdir", place.path);
  if (!isSeen && !isGranted) view.paths.clear(place, "fs.write");
  if (place.failure) throw place.failure;
  if (!place.inode) return Boolean(create(view, place, DIRECTORY, mode));
  view.looks.found(place.inode);
  if (!mayExist) fail("EEXIST");
  const there = place.inode.type === SYMLINK ? view.paths.find(path, true, "fs.list") : occupant(place);
  return there.type === DIRECTORY ? false : fail("EEXIST");
}

export function symlink(view: View, target: string, path: string): void {
  if (target === "") fail("ENOENT");
  if (isLonger(target, MAX_PATH_BYTES)) fail("ENAMETOOLONG");
  const place = view.paths.reach(path, false, "fs.write");
  if (place.inode) fail("EEXIST");
  if (place.wantsFolder) fail("ENOENT");
  checkLink(view, place.path, target);
  view.quota.holdBytes(target.length);
  create(view, place, SYMLINK, 0o777).target = target;
}

export function unlink(view: View, path: string): void {
  const inode = occupant(view.paths.reach(path, false, "fs.write"));
  if (inode.type === DIRECTORY) fail("EISDIR");
  removeAll(view, [inode]);
}

export function rmdir(view: View, path: string): void {
  const place = view.paths.reach(path, false, "fs.write");
  if (place.name === ".") fail("EINVAL");
  if (place.name === "..") fail("ENOTEMPTY");
  const folder = occupant(place);
  if (folder.type !== DIRECTORY) fail("ENOTDIR");
  checkEmpty(view, folder);
  removeAll(view, [folder]);
}

export function removeTree(view: View, path: string): void {
  const place = view.paths.reach(path, false, "fs.write");
  if (place.name === "." || place.name === "..") fail("EINVAL");
  const top = occupant(place);
  checkRemovable(view, top);
  const inodes = subtree(view, top, (inode) => view.guard.ask("fs.write", inode.path));
  removeAll(view, inodes.reverse());
}

export function rename(view: View, fromPath: string, toPath: string): void {
  const from = view.paths.reach(fromPath, false, "fs.write");
  const to = respelt(view.paths.reach(toPath, false, "fs.write"), from);
  if ([from.name, to.name].some((name) => name === "." || name === "..")) fail("EBUSY");
  const top = occupant(from);
  if (to.wantsFolder && top.type !== DIRECTORY) fail("ENOTDIR");
  if (top.contains(to.folder)) fail("EINVAL");
  if (to.inode?.contains(from.folder)) fail("ENOTEMPTY");
  if (to.inode === top) return;
  checkRemovable(view, top);
  view.guard.permit(to.folder, WRITE | EXECUTE);
  if (to.inode) checkReplaceable(view, to.inode, top);

  const destination = (inode: Inode): string => to.path + inode.path.slice(from.path.length);
  const inodes = subtree(view, top, (inode) => checkMove(view, inode, destination(inode)));
  for (const inode of inodes) view.journal.touch(inode.path, inode);
  for (const inode of inodes) if (inode.type === FILE) carry(view, inode, from.path, to.path);
  if (to.inode) removeAll(view, [to.inode]);
  detach(top);
  for (const inode of inodes) {
    view.journal.put(inode.path, undefined);
    inode.path = destination(inode);
    view.journal.put(inode.path, inode);
    view.guard.reconsider(inode);
  }
  attach(view, to.folder, top);
}

/** Where the disk ignores case, `A` leads to `a`. To rename one to the other is then to move it to a free name. */
function respelt(to: Place, from: Place): Place {
  const isRespelling = to.inode && to.inode === from.inode && to.name !== from.name && to.name !== to.inode.name;
  return isRespelling && to.inode?.parent === to.folder
    ? { ...to, path: to.folder.pathTo(to.name), inode: undefined }
    : to;
}

function checkMove(view: View, inode: Inode, to: string): void {
  // Under another name, other rules would apply to it: so moving it is reading it.
  view.guard.ask("fs.read", inode.path);
  view.guard.ask("fs.write", inode.path);
  view.guard.ask("fs.write", to);
  checkFits(view, to);
  if (inode.type !== SYMLINK) return;
  const target = view.tree.targetOf(inode);
  // One that the disk has leading outside, as in a Python venv, may move if it then leads to the very same place.
  if (target === NOWHERE && inode.diskTarget && leadsAlike(inode.path, to, inode.diskTarget)) return;
  checkLink(view, to, target);
}

function checkReplaceable(view: View, old: Inode, by: Inode): void {
  if (by.type === DIRECTORY && old.type !== DIRECTORY) fail("ENOTDIR");
  if (by.type !== DIRECTORY && old.type === DIRECTORY) fail("EISDIR");
  if (old.type === DIRECTORY) checkEmpty(view, old);
}

function checkEmpty(view: View, folder: Inode): void {
  if (view.tree.children(folder).size > 0 || folder.strays) fail("ENOTEMPTY");
}

function checkRemovable(view: View, inode: Inode): void {
  if (!inode.parent || inode.parent === view.tree.root) fail("EBUSY");
  view.guard.permit(inode.isFixed ? inode : inode.parent, WRITE | EXECUTE);
}

/** A path must also fit on the host, where the workspace's own path comes before it. */
function checkFits({ disk }: View, path: string): void {
  if (isLonger(path, MAX_PATH_BYTES - Buffer.byteLength(disk.root) - 1)) fail("ENAMETOOLONG");
  if (path.length > 2 * MAX_DEPTH && path.split("/").length > MAX_DEPTH) {
    fail("ENAMETOOLONG", `A path may be at most ${MAX_DEPTH} folders deep.`);
  }
}

function checkLink(view: View, path: string, target: string): void {
  if (!inWorkspace(path)) return;
  const start = target.startsWith("/") ? "" : guestPath(path).replace(/[^/]+$/, "");
  const linked = staysInside(path, target) ? view.paths.locate(start + target, true) : undefined;
  if (!linked || linked.path.startsWith(NOWHERE)) {
    const rule = "Its target must be inside, with '..' only at the start.";
    fail("EPERM", `The link '${path}' could lead out of the workspace. ${rule}`);
  }
  // Once committed, a link hands what it leads to, unchecked, to whatever publishes or packs its folder.
  if (linked.inode?.type === DIRECTORY && view.guard.shows(linked.inode)) return;
  for (const name of [...linked.aliases, linked.path]) {
    if (!view.guard.allows("fs.write", name)) view.guard.ask("fs.read", name);
  }
}

/** `top` and all that is under it, each folder before what it holds. `check` sees a folder before it is opened. */
function subtree(view: View, top: Inode, check: (inode: Inode) => void): Inode[] {
  const inodes = [top];
  for (const inode of inodes) {
    check(inode);
    view.tree.observe(inode.path);
    if (inode.isFixed) fail("EBUSY");
    if (inode.type !== DIRECTORY) continue;
    for (const child of view.tree.children(inode).values()) inodes.push(child);
    if (inode.strays) fail("EILSEQ", `'${inode.path}' holds a name that is not UTF-8, which a plan cannot carry.`);
  }
  return inodes;
}

function removeAll(view: View, inodes: Inode[]): void {
  for (const inode of inodes) {
    checkRemovable(view, inode);
    view.journal.touch(inode.path, inode);
  }
  for (const inode of inodes) {
    detach(inode);
    view.journal.put(inode.path, undefined);
    release(view, inode);
  }
}

function attach(view: View, folder: Inode, inode: Inode): Inode {
  folder.modified();
  view.guard.reconsider(folder);
  return folder.adopt(inode);
}

function detach(inode: Inode): void {
  inode.parent?.children?.delete(inode.name);
  inode.parent?.modified();
  inode.parent = undefined;
}
