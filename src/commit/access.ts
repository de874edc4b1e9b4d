import type { Stats } from "node:fs";
import type { Attributes, Owner, Traits } from "../ledger/commits.ts";
import { pace } from "../util/pace.ts";
import { parentOf } from "../util/paths.ts";
import {
  ACCESS_ACL,
  DEFAULT_ACL,
  handedDown,
  limitOf,
  namesOthers,
  readAttributes,
  writeAttributes,
} from "./attributes.ts";
import { type RootedDisk, SAME } from "./disk.ts";
import { modeOf, OWNER_READ_WRITE, PERMISSIONS, SETGID, withoutGroupRights } from "./modes.ts";
import type { Slot } from "./slots.ts";

/** A file or a folder that is made anew. */
export interface Creation {
  slot: Slot;
  /** Where it is made: a folder at its own path, a file under a temporary name. */
  at: string;
  isFolder: boolean;
  mode: number;
  /** The entry that it stands in for: one that the disk has at this path, or one that an undo brings back. */
  model?: string | Traits;
  /** The disk's file that a new one is a copy of. */
  copyOf?: string;
  owner?: Owner;
  /** Set unless what it inherits where it is made is right. */
  attributes?: Attributes;
}

/** What a folder passes on to a new entry. */
interface Inheritance {
  /** The folder, or the stand-in, whose default ACL applies. */
  giver: string | Creation;
  /** The nearest folder that the disk has now. */
  existing: string;
  gid?: number;
}

/**
 * Decides who may use each new entry. One that stands in for another gets that one's owner and attributes. Any other
 * gets what its folder hands down, as it would from a script outside the sandbox. Neither comes about by itself, since
 * a file is staged above its own folder and a moved folder is made anew.
 */
export class Access {
  /** The paths whose group has less than was planned. */
  readonly narrowed = new Set<string>();
  /** Whether `tar` failed to read or set the attributes of an entry. */
  hasTarFailed = false;
  readonly #disk: RootedDisk;
  readonly #slots: ReadonlyMap<string, Slot>;
  readonly #inheritances = new Map<string, Inheritance>();
  /** The most that a file made in each home can be granted, by the umask or by a default ACL. */
  readonly #ceilings = new Map<string, number>();
  readonly #stats = new Map<string, Stats | undefined>();
  #attributes = new Map<string, Attributes>();
  /** The modes of the entries with an ACL that the commit removes or copies. */
  readonly #maskedModes = new Set<number>();

  constructor(disk: RootedDisk, slots: ReadonlyMap<string, Slot>) {
    this.#disk = disk;
    this.#slots = slots;
  }

  /** Completes `creations`, which are in tree order, and notes the attributes of what is at the `leaving` paths. */
  async decide(creations: readonly Creation[], leaving: readonly Slot[]): Promise<void> {
    const paths = new Set(leaving.map(({ transition }) => transition.path));
    for (const creation of creations) {
      for (const path of this.#toBeRead(creation)) paths.add(path);
      await pace();
    }
    await this.#read(paths);
    for (const { transition } of leaving) {
      const attributes = this.#attributesOf(transition.path);
      if (!isPlain(attributes)) transition.attributes = attributes;
    }
    for (const creation of creations) {
      if (creation.model === undefined) this.#inherit(creation);
      else this.#standIn(creation, creation.model);
      await pace();
    }
  }

  /** Gives the creations their attributes. A folder must be there, and a file must not. */
  async attribute(creations: readonly Creation[]): Promise<void> {
    const special = creations.filter((creation) => creation.attributes !== undefined);
    const entries = special.map(({ at, isFolder, attributes = {} }) => {
      const folder = isFolder ? this.#disk.stat(at) : undefined;
      return { path: at, isFolder, attributes, mode: folder ? modeOf(folder) : OWNER_READ_WRITE };
    });
    if (await writeAttributes(this.#disk.workspace, entries)) return;
    for (const creation of special) this.narrowForUnknownAcl(creation);
  }

  /** For a creation whose ACL could not be read or set: its group gets no more rights than everyone else. */
  narrowForUnknownAcl(creation: Creation): void {
    this.hasTarFailed = true;
    this.#narrow(creation);
  }

  /** Gives a creation its owner, and then says which mode it may have. */
  own(creation: Creation): number {
    const kept = this.#disk.keepOwner(creation.at, creation.owner);
    if (kept === "none") this.#narrow(creation);
    // Another's setuid program must not become one that runs as the committer.
    return kept === "all" || creation.isFolder ? creation.mode : creation.mode & 0o1777;
  }

  /** The paths whose attributes bear on a creation. For most new entries there are none, and no process is started. */
  #toBeRead(creation: Creation): string[] {
    const { slot, model, copyOf, mode } = creation;
    const { giver, existing, gid } = this.#inheritance(slot);
    const original = typeof model === "string" ? this.#stat(model) : model?.owner;
    creation.owner = original ?? (gid === undefined ? undefined : { uid: SAME, gid });
    if (creation.isFolder) {
      const own =
        model === undefined ? { giver, gid } : { giver: creation, gid: mode & SETGID ? original?.gid : undefined };
      this.#inheritances.set(slot.transition.path, { ...own, existing });
    }
    const folders = [slot.home, existing];
    if (model !== undefined) return typeof model === "string" ? [...folders, model] : folders;
    const sources = copyOf !== undefined && withoutGroupRights(mode) !== mode ? [copyOf] : [];
    const isUsual = (mode & ~this.#ceiling(slot)) === 0 && giver === slot.home;
    return isUsual ? sources : [...folders, ...sources];
  }

  #inheritance({ transition, home }: Slot): Inheritance {
    const parent = parentOf(transition.path);
    const { after, owner } = this.#slots.get(parent)?.transition ?? {};
    const handsDown = parent !== home && after?.type === "directory" && after.mode & SETGID;
    return (
      this.#inheritances.get(parent) ?? { giver: parent, existing: parent, gid: handsDown ? owner?.gid : undefined }
    );
  }

  #ceiling({ home, incoming }: Slot): number {
    return this.#ceilings.get(home) ?? this.#probe(home, incoming);
  }

  #probe(home: string, path: string): number {
    using file = this.#disk.open(path, "create", PERMISSIONS);
    const ceiling = modeOf(file.stat()) | 0o7700;
    this.#disk.unlink(path);
    this.#ceilings.set(home, ceiling);
    return ceiling;
  }

  async #read(paths: ReadonlySet<string>): Promise<void> {
    const byInode = new Map<string, string>();
    const readAs = new Map<string, string>();
    for (const path of paths) {
      const { dev, ino, nlink = 1 } = this.#stat(path) ?? {};
      const key = nlink > 1 ? `/${dev}/${ino}` : path;
      if (!byInode.has(key)) byInode.set(key, path);
      readAs.set(path, byInode.get(key) as string);
      await pace();
    }
    this.#attributes = await readAttributes(this.#disk.workspace, [...byInode.values()]);
    for (const [path, name] of readAs) {
      const [attributes, stats] = [this.#attributes.get(name), this.#stat(path)];
      if (attributes) this.#attributes.set(path, attributes);
      const stays = stats?.isDirectory() && !this.#isRemoved(path);
      if (stats && !stays && namesOthers(attributes?.[ACCESS_ACL])) this.#maskedModes.add(modeOf(stats));
      await pace();
    }
  }

  #isRemoved(folder: string): boolean {
    const transition = this.#slots.get(folder)?.transition;
    return transition !== undefined && (transition.after?.type !== "directory" || transition.remade === true);
  }

  #standIn(creation: Creation, model: string | Traits): void {
    const attributes = this.#attributesOf(model);
    const inherited = this.#inheritedAcl(creation);
    if (!attributes || inherited === null) this.narrowForUnknownAcl(creation);
    else if (!isPlain(attributes) || inherited !== undefined) creation.attributes = attributes;
  }

  #inherit(creation: Creation): void {
    const { slot, isFolder } = creation;
    const { giver } = this.#inheritance(slot);
    const acl = typeof giver === "string" ? this.#defaultAcl(giver) : giver.attributes?.[DEFAULT_ACL];
    creation.mode &= acl === null ? this.#ceiling(slot) : acl === undefined ? ~0 : limitOf(acl);
    // A script that passes on the mode of such an entry would pass its ACL's mask to the whole group.
    if (this.#maskedModes.has(creation.mode) && !acl) this.#narrow(creation);
    if (giver === slot.home || acl === null || (acl === undefined && !this.#inheritedAcl(creation))) return;
    creation.attributes = handedDown(acl, isFolder);
  }

  /** The default ACL that the kernel applies to a creation where it is made. */
  #inheritedAcl({ slot, isFolder }: Creation): string | null | undefined {
    return this.#defaultAcl(isFolder ? this.#inheritance(slot).existing : slot.home);
  }

  /** Null if it is not known. */
  #defaultAcl(folder: string): string | null | undefined {
    const attributes = this.#attributesOf(folder);
    return attributes === null ? null : attributes[DEFAULT_ACL];
  }

  #attributesOf(entry: string | Traits): Attributes | null {
    if (typeof entry === "string") return this.#attributes.get(entry) ?? null;
    return entry.attributes === undefined ? {} : entry.attributes;
  }

  #stat(path: string): Stats | undefined {
    if (!this.#stats.has(path)) this.#stats.set(path, this.#disk.stat(path));
    return this.#stats.get(path);
  }

  #narrow(creation: Creation): void {
    const mode = withoutGroupRights(creation.mode);
    if (mode !== creation.mode && creation.at !== creation.slot.outgoing)
      this.narrowed.add(creation.slot.transition.path);
    creation.mode = mode;
  }
}

/** Whether the mode says all that there is to say. */
export function isPlain(attributes: Attributes | null): boolean {
  if (!attributes) return false;
  return Object.entries(attributes).every(([key, value]) => key === ACCESS_ACL && !namesOthers(value));
}
