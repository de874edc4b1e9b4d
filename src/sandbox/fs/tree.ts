import { GUEST_ROOT, SCRATCH_ROOT } from "../../protocol/changes.ts";
import { DIRECTORY, FILE, SYMLINK } from "../../protocol/file-calls.ts";
import type { FileStats } from "../../protocol/volume.ts";
import { asBuffer } from "../../util/bytes.ts";
import type { Disk } from "./disk.ts";
import { fail, quietly } from "./errno.ts";
import { Inode, inWorkspace } from "./inode.ts";
import type { Journal } from "./journal.ts";
import type { Identity } from "./kept-descriptors.ts";
import { targetForGuest } from "./links.ts";
import { Mount } from "./mount.ts";
import type { Pending, Replica } from "./replica.ts";
import type { FilesSetting } from "./setting.ts";
import { Spellings } from "./spellings.ts";

/** Past this, a look at a missing name counts as a look at its whole folder: a guest can invent names without end. */
const MAX_OBSERVED = 50_000;

/** All that a guest can see. It grows as it is looked at: from this run's changes, else the replica's, else the disk. */
export class Tree {
  readonly root = fixed(DIRECTORY, "/");
  readonly workspace = new Inode(DIRECTORY, ".", ".");
  readonly observed = new Set<string>();
  readonly mounts: Mount[] = [];
  readonly #disk: Disk;
  readonly #replica: Replica | undefined;
  readonly #journal: Journal;
  readonly #spellings: Spellings;
  readonly #identities: Map<string, Identity> | undefined;

  constructor({ replica, mounts, folders, descriptors }: FilesSetting, disk: Disk, journal: Journal) {
    this.#disk = disk;
    this.#replica = replica;
    this.#journal = journal;
    this.#identities = descriptors?.identities;
    this.#spellings = new Spellings(disk);
    this.root.adopt(this.workspace, GUEST_ROOT.slice(1));
    this.root.adopt(Inode.fresh(DIRECTORY, SCRATCH_ROOT, 0o1777)).isListed = !replica;
    for (const [path, content] of Object.entries(mounts ?? {})) this.#mount(path, asBuffer(content));
    for (const [at, folder] of Object.entries(folders ?? {})) this.addFolder(at, folder);
  }

  addFolder(at: string, folder: string): void {
    if (this.mounts.some(({ top }) => top.path === at)) return;
    const mount = new Mount(at, folder);
    this.mounts.push(mount);
    this.#place(mount.top);
  }

  /** Where the disk takes two spellings for one name, both lead to one inode, which has the disk's spelling. */
  child(folder: Inode, name: string): Inode | undefined {
    const exact = this.#exactChild(folder, name);
    if (exact || folder.origin === undefined) return exact;
    const spelling = this.#spellings.otherThan(folder.origin, name);
    return spelling === undefined ? undefined : this.#exactChild(folder, spelling);
  }

  #exactChild(folder: Inode, name: string): Inode | undefined {
    const known = folder.children?.get(name);
    if (known || folder.isListed) return known;
    if (folder.mount) return folder.mount.child(folder, name);
    const path = folder.pathTo(name);
    if (this.#journal.has(path)) return undefined;
    const pending = this.#replica?.at(path);
    const inode = pending ? this.#fromReplica(pending) : this.#fromDisk(folder, name);
    if (this.#replica) this.observed.add(inode || this.observed.size < MAX_OBSERVED ? path : listingOf(folder));
    return inode && folder.adopt(inode, name);
  }

  children(folder: Inode): Map<string, Inode> {
    folder.children ??= new Map();
    if (folder.isListed) return folder.children;
    if (folder.mount) {
      folder.mount.list(folder);
      folder.isListed = true;
      return folder.children;
    }
    const isNew = (path: string, name: string): boolean => !folder.children?.has(name) && !this.#journal.has(path);
    for (const { name, type, isStray } of folder.origin === undefined ? [] : this.#disk.list(folder.origin)) {
      const path = folder.pathTo(name);
      if (isStray) {
        folder.strays ??= [];
        folder.strays.push({ name, type });
      } else if (isNew(path, name) && !this.#replica?.at(path)) folder.adopt(new Inode(type, path, path), name);
    }
    for (const pending of this.#replica?.inside(folder.path) ?? []) {
      const inode = this.#fromReplica(pending);
      if (inode && isNew(inode.path, inode.name)) folder.adopt(inode);
    }
    if (this.#replica) this.observed.add(listingOf(folder));
    folder.isListed = true;
    return folder.children;
  }

  /** A listing adds only the folder's names to the read set, so a stat of one entry is recorded separately. */
  observe(path: string): void {
    if (this.#replica) this.observed.add(path);
  }

  statsOf(inode: Inode): FileStats | undefined {
    if (inode.mount) inode.stats ??= inode.mount.stat(inode) ?? fail("ENOENT");
    else if (inode.origin !== undefined) inode.stats ??= this.#disk.stat(inode.origin) ?? fail("ENOENT");
    return inode.stats;
  }

  modeOf(inode: Inode): number {
    return inode.mode ?? (this.statsOf(inode)?.mode ?? 0) & 0o7777;
  }

  targetOf(link: Inode): string {
    if (link.target !== "") return link.target;
    if (link.mount) return link.mount.targetOf(link);
    link.diskTarget ??= this.#disk.readlink(link.origin as string);
    link.target = targetForGuest(this.#disk.root, link.path, link.diskTarget);
    return link.target;
  }

  #fromDisk(folder: Inode, name: string): Inode | undefined {
    const path = folder.pathTo(name);
    const stats = folder.origin === undefined ? undefined : this.#disk.stat(path);
    if (!stats || !this.#spellings.isExact(folder.path, name)) return undefined;
    const inode = new Inode(stats.mode >> 12, path, path);
    inode.stats = stats;
    return inode;
  }

  #fromReplica({ path, before, after, sinceMs, renamedFrom, pieces }: Pending): Inode | undefined {
    if (!after) return undefined;
    const inode = new Inode({ file: FILE, directory: DIRECTORY, symlink: SYMLINK }[after.type], path);
    inode.mode = after.type === "symlink" ? 0o777 : after.mode;
    if (after.type === "symlink") inode[inWorkspace(path) ? "diskTarget" : "target"] = after.target;
    // Where the disk has a link or a file in a new folder's place, nothing must be looked up through it.
    else if (after.type === "directory") {
      if (before?.type === "directory") this.#findOrigin(inode, path);
      inode.renamedFrom = after.origin;
      inode.isRemade = after.replaces === true && after.origin === undefined;
    } else if ("parts" in after) inode.content = { shared: pieces, sharedSize: after.size };
    else if (!this.#findOrigin(inode, after.from)) {
      // The file stays in the plan, so only reading it fails.
      const { from, digest, size } = after;
      inode.content = { shared: size > 0 ? [{ path: from, digest, size }] : [], sharedSize: size };
      inode.renamedFrom = from;
    }
    if (inode.origin === undefined) inode.modified(sinceMs);
    if (after.type === "file") {
      inode.known = after;
      const isInPlace = "parts" in after && before?.type === "file" && !after.replaces;
      inode.renamedFrom ??= renamedFrom ?? (isInPlace ? path : undefined);
      inode.timeIsSet = after.mtimeMs !== undefined;
      const kept = this.#identities?.get(path);
      inode.ino = kept?.ino;
      inode.mtimeMs = after.mtimeMs ?? (kept?.digest === after.digest ? kept.mtimeMs : undefined) ?? inode.mtimeMs;
    }
    return inode;
  }

  /** Ties a pending inode to the disk's at `path`, unless someone has taken that away. */
  #findOrigin(inode: Inode, path: string): boolean {
    const stats = quietly(() => this.#disk.stat(path));
    if (!stats || stats.mode >> 12 !== inode.type) return false;
    inode.origin = path;
    inode.stats = stats;
    return true;
  }

  #mount(path: string, bytes: Uint8Array): void {
    // It needs no digest, since a copy of a mount takes the bytes themselves.
    const piece = { digest: "", size: bytes.length, bytes };
    this.#place(fixed(FILE, path)).content = { shared: [piece], sharedSize: bytes.length };
  }

  /** Puts an inode at its absolute path, with the folders on the way. */
  #place(inode: Inode): Inode {
    let folder = this.root;
    for (const name of inode.path.split("/").slice(1, -1)) {
      folder = folder.children?.get(name) ?? folder.adopt(fixed(DIRECTORY, folder.pathTo(name)));
    }
    return folder.adopt(inode);
  }
}

function fixed(type: number, path: string): Inode {
  const inode = Inode.fresh(type, path, type === FILE ? 0o444 : 0o555);
  inode.isFixed = true;
  return inode;
}

function listingOf(folder: Inode): string {
  return folder.path === "." ? "/" : `${folder.path}/`;
}
