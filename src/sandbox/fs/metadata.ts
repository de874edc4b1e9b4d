import { DIRECTORY, FILE, type StatFields, SYMLINK } from "../../protocol/file-calls.ts";
import { entriesValue } from "../../protocol/looks.ts";
import { sizeOf } from "./contents.ts";
import { fail } from "./errno.ts";
import { READ, WRITE } from "./guard.ts";
import { type Inode, inWorkspace } from "./inode.ts";
import { checkedMode } from "./names.ts";
import type { View } from "./view.ts";

export function stat(view: View, inode: Inode): StatFields {
  const disk = view.tree.statsOf(inode);
  const mtimeMs = inode.mtimeMs ?? disk?.mtimeMs ?? 0;
  const ctimeMs = inode.ctimeMs ?? disk?.ctimeMs ?? 0;
  inode.ino ??= disk?.ino ?? ++view.kept.lastIno;
  return [
    (inode.type << 12) | view.tree.modeOf(inode),
    shownSize(view, inode) ?? disk?.size ?? 4096,
    inode.ino,
    (disk ?? view.tree.statsOf(view.tree.workspace))?.dev ?? 0,
    inode.parent || inode.isFixed ? (disk?.nlink ?? (inode.type === DIRECTORY ? 2 : 1)) : 0,
    inode.atimeMs ?? disk?.atimeMs ?? ctimeMs,
    mtimeMs,
    ctimeMs,
    disk?.birthtimeMs ?? inode.firstChangeMs ?? ctimeMs,
  ];
}

export function allows({ paths, guard }: View, action: "fs.read" | "fs.list", path: string): boolean {
  const place = paths.locate(path, true);
  if (action === "fs.read") return paths.isReadable(place);
  return place.inode ? guard.shows(place.inode) : guard.allows(action, place.path);
}

/** A no from the gate is a refusal here too: the script will skip the work that it asked about. */
export function access(view: View, path: string, wanted: number): void {
  const inode = view.paths.find(path, true, "fs.list");
  if (wanted & READ && inode.type !== DIRECTORY) view.guard.ask("fs.read", inode.path);
  if (wanted & WRITE) view.guard.ask("fs.write", inode.path);
  if (wanted !== 0) view.guard.permit(inode, wanted);
}

export function readdir(view: View, path: string): string {
  const folder = view.paths.find(path, true, "fs.list");
  if (folder.type !== DIRECTORY) fail("ENOTDIR");
  view.guard.permitLook(folder, READ);
  const entries: { name: string; type: number }[] = [];
  for (const [name, child] of view.tree.children(folder)) {
    if (view.guard.shows(child)) entries.push({ name, type: child.type });
  }
  view.looks.listed(folder);
  for (const stray of folder.strays ?? []) {
    if (view.guard.allows("fs.list", folder.pathTo(stray.name))) entries.push(stray);
  }
  return entriesValue(entries.sort((a, b) => byBytes(a.name, b.name)));
}

export function peekNames({ paths, guard, tree }: View, path: string): string {
  const { inode: folder } = paths.locate(path, true);
  if (folder?.type !== DIRECTORY || !guard.shows(folder)) return "";
  guard.permitLook(folder, READ);
  return [...tree.children(folder)].flatMap(([name, child]) => (guard.shows(child) ? name : [])).join("/");
}

export function readlink(view: View, path: string): string {
  const link = view.paths.find(path, false, "fs.list");
  const target = link.type === SYMLINK ? view.tree.targetOf(link) : fail("EINVAL");
  view.looks.followed(link);
  return target;
}

export function chmod(view: View, inode: Inode, mode: number): void {
  const old = view.tree.modeOf(inode);
  const checked = checkedMode(mode, old);
  if (checked === old) return;
  if (inode === view.tree.workspace) fail("EPERM", "The workspace's own mode cannot be changed.");
  touch(view, inode);
  inode.mode = checked;
}

/** A plan carries only a file's `mtimeMs`. The other times last as long as the run. */
export function utimes(view: View, inode: Inode, atimeMs: number, mtimeMs: number): void {
  if (inode.type === FILE || !inWorkspace(inode.path)) touch(view, inode);
  inode.atimeMs = atimeMs;
  inode.mtimeMs = mtimeMs;
  inode.timeIsSet = true;
}

function touch(view: View, inode: Inode): void {
  if (inode.isFixed) view.guard.permit(inode, WRITE);
  if (inode.parent) view.journal.touch(inode.path, inode);
  inode.ctimeMs = Date.now();
}

function shownSize(view: View, inode: Inode): number | undefined {
  if (inode.type === SYMLINK) return Buffer.byteLength(view.tree.targetOf(inode));
  return inode.type === FILE ? sizeOf(view, inode) : undefined;
}

/** Node sorts names by their UTF-8, which differs from JavaScript's order only where one has a surrogate pair. */
function byBytes(a: string, b: string): number {
  if (/[\ud800-\udbff]/.test(a) || /[\ud800-\udbff]/.test(b)) return Buffer.compare(Buffer.from(a), Buffer.from(b));
  return a < b ? -1 : 1;
}
