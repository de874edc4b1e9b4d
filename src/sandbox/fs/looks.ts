import { ABSENT, entriesValue, type Look, statsValue } from "../../protocol/looks.ts";
import type { Disk } from "./disk.ts";
import { quietly } from "./errno.ts";
import { type Inode, inWorkspace } from "./inode.ts";
import type { Journal } from "./journal.ts";
import type { Replica } from "./replica.ts";

/** Past this, a missing name counts as a listing of its folder: a guest can invent names without end. */
const MAX_ABSENT = 10_000;

export function typeLook({ path, type }: Pick<Inode, "path" | "type">): Look {
  return ["type", path, type.toString(16)];
}

/** What a run learned about the disk, short of reading a file. What the workbench itself put in a place is left out. */
export class Looks {
  readonly #disk: Disk;
  readonly #replica: Replica | undefined;
  readonly #journal: Journal;
  readonly #present = new Map<string, Inode>();
  readonly #absent = new Set<string>();
  readonly #stats = new Map<string, string>();
  readonly #targets = new Map<string, string>();
  readonly #entries = new Map<string, string>();

  constructor(disk: Disk, replica: Replica | undefined, journal: Journal) {
    this.#disk = disk;
    this.#replica = replica;
    this.#journal = journal;
  }

  found(inode: Inode): void {
    if (inode.origin === inode.path) this.#present.set(inode.path, inode);
  }

  /** `folder` is the last one on the way to `path` that exists. */
  missed(path: string, folder: Inode): void {
    if (!inWorkspace(path) || this.#isPending(path)) return;
    if (this.#absent.size < MAX_ABSENT) this.#absent.add(path);
    else this.listed(folder);
  }

  statted({ path, origin, stats }: Inode): void {
    if (stats && origin === path && !this.#isPending(path)) this.#stats.set(path, statsValue(stats));
  }

  followed({ path, origin, diskTarget }: Inode): void {
    if (diskTarget !== undefined && origin === path) this.#targets.set(path, diskTarget);
  }

  /** A folder that the workbench made counts too, since another may make it first and put files in it. */
  listed(folder: Inode): void {
    const { path, origin } = folder;
    if (!inWorkspace(path) || this.#entries.has(path)) return;
    const entries = quietly(() => this.#disk.list(path)) ?? [];
    // Of a folder that it has taken away, the workbench knows only the entries that it took along.
    const isGone = origin !== path && this.#journal.before(path)?.type === "directory";
    const known = isGone ? entries.filter(({ name }) => this.#journal.before(folder.pathTo(name))) : entries;
    this.#entries.set(path, entriesValue(known));
  }

  /** All but what is implied by a listing, by a change to the path, or by reading it. */
  list(wasRead: (path: string) => boolean): Look[] {
    const looks: Look[] = [];
    for (const [path, { type, parent }] of this.#present) {
      const isImplied = wasRead(path) || this.#isPending(path) || this.#stats.has(path) || this.#targets.has(path);
      if (!isImplied && parent && !this.#entries.has(parent.path)) looks.push(typeLook({ path, type }));
    }
    for (const path of this.#absent) if (!this.#isPending(path)) looks.push(["type", path, ABSENT]);
    for (const [path, value] of this.#stats) looks.push(["stats", path, value]);
    for (const [path, value] of this.#targets) looks.push(["target", path, value]);
    for (const [path, value] of this.#entries) looks.push(["entries", path, value]);
    return looks;
  }

  #isPending(path: string): boolean {
    return this.#journal.has(path) || this.#replica?.at(path) !== undefined;
  }
}
