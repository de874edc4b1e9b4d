import type { Hash } from "node:crypto";
import { GUEST_ROOT } from "../../protocol/changes.ts";
import type { FileStats } from "../../protocol/volume.ts";
import type { Body } from "./body.ts";
import type { Piece } from "./pieces.ts";

/** A written file's bytes: those that it shares with the disk or a workbench, and then those that this run wrote. */
export interface Content {
  readonly shared: readonly Piece[];
  readonly sharedSize: number;
  readonly own?: Body | undefined;
  /** Beside `own`: a hash that has taken in the shared bytes, if there are any. Copy it to go on. */
  readonly hash?: Hash | undefined;
}

/** The mounted folder that an inode lies in. */
export interface Mounted {
  readonly top: Inode;
  /** These two add what they find to the folder's children. */
  child(folder: Inode, name: string): Inode | undefined;
  list(folder: Inode): void;
  stat(inode: Inode): FileStats | undefined;
  targetOf(link: Inode): string;
  /** What these two give is valid until the next call. */
  read(file: Inode, admit: (size: number) => void): Uint8Array;
  readPart(file: Inode, length: number, position: number): Uint8Array;
  hostPath(inode: Inode): string;
}

/**
 * A file, folder or link as one run sees it. Inside the workspace its `path` is relative, as the gate and a plan want
 * it. Elsewhere it is absolute.
 */
export class Inode {
  readonly type: number;
  path: string;
  /** None for `/`, and once it is removed. */
  parent: Inode | undefined;
  /** Where the disk has it. What is unset below is read from there, when first needed. */
  origin: string | undefined;
  /** A new folder in the place of the disk's. Its `origin` only serves to find the entries that are unchanged. */
  isRemade = false;
  /** Where the disk has a folder that an earlier run moved, or the old bytes of a file that it gave new ones. */
  renamedFrom: string | undefined;
  stats: FileStats | undefined;
  mode: number | undefined;
  ino: number | undefined;
  atimeMs: number | undefined;
  mtimeMs: number | undefined;
  ctimeMs: number | undefined;
  /** Its first change, which is its birth unless the disk has it. */
  firstChangeMs: number | undefined;
  /** The guest chose `mtimeMs`, so a plan must carry it. */
  timeIsSet = false;
  /** This run made it, as an empty file. */
  isCreated = false;
  /** Part of the frame around the workspace, or a mount. */
  isFixed = false;
  mount: Mounted | undefined;

  content: Content | undefined;
  /** What an earlier run found out about bytes that have not changed since. */
  known: { size: number; digest: string } | undefined;
  descriptors = 0;

  /** A link's target, as the guest sees it. */
  target = "";
  /** The same as the disk has it, or will. It may name the host's paths. */
  diskTarget: string | undefined;

  /** A folder's entries that have been looked at so far. */
  children: Map<string, Inode> | undefined;
  isListed = false;
  /** Entries whose names are not UTF-8, so that no path can name them. */
  strays: { name: string; type: number }[] | undefined;

  constructor(type: number, path: string, origin?: string) {
    this.type = type;
    this.path = path;
    this.origin = origin;
  }

  static fresh(type: number, path: string, mode: number): Inode {
    const inode = new Inode(type, path);
    inode.mode = mode;
    inode.isListed = true;
    inode.modified();
    return inode;
  }

  get name(): string {
    return this.path.slice(this.path.lastIndexOf("/") + 1);
  }

  /** The path of the disk's file or folder that this one was, unless it is new. */
  get formerPath(): string | undefined {
    return this.isRemade ? undefined : (this.renamedFrom ?? this.origin);
  }

  pathTo(name: string): string {
    if (this.path === ".") return name;
    return this.path === "/" ? `/${name}` : `${this.path}/${name}`;
  }

  adopt(child: Inode, name = child.name): Inode {
    this.children ??= new Map();
    this.children.set(name, child);
    child.parent = this;
    return child;
  }

  modified(atMs = Date.now()): void {
    this.mtimeMs = atMs;
    this.ctimeMs = atMs;
    this.firstChangeMs ??= atMs;
    this.timeIsSet = false;
  }

  contains(other: Inode | undefined): boolean {
    return other !== undefined && (other === this || this.contains(other.parent));
  }
}

export function inWorkspace(path: string): boolean {
  return path[0] !== "/";
}

export function guestPath(path: string): string {
  if (!inWorkspace(path)) return path;
  return path === "." ? GUEST_ROOT : `${GUEST_ROOT}/${path}`;
}
