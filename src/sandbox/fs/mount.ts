import { readGuard } from "../../gate/guards.ts";
import { DIRECTORY } from "../../protocol/file-calls.ts";
import type { FileStats } from "../../protocol/volume.ts";
import { Disk } from "./disk.ts";
import { fail } from "./errno.ts";
import { FolderSource } from "./folder-source.ts";
import { Inode, type Mounted } from "./inode.ts";
import { targetForGuest } from "./links.ts";

const SECRETS = readGuard([]);

/** A folder of the host's that a guest may read. No plan depends on it, so nothing that is read here is recorded. */
export class Mount implements Mounted {
  readonly top: Inode;
  readonly #disk: Disk;

  constructor(at: string, folder: string) {
    this.#disk = new Disk(new FolderSource(folder));
    this.top = this.#inode(DIRECTORY, at);
  }

  child(folder: Inode, name: string): Inode | undefined {
    const path = folder.pathTo(name);
    const stats = this.#disk.stat(this.#inside(path));
    return stats && folder.adopt(Object.assign(this.#inode(stats.mode >> 12, path), { stats }), name);
  }

  list(folder: Inode): void {
    for (const { name, type, isStray } of this.#disk.list(this.#inside(folder.path))) {
      if (isStray) {
        folder.strays ??= [];
        folder.strays.push({ name, type });
      } else if (!folder.children?.has(name)) folder.adopt(this.#inode(type, folder.pathTo(name)), name);
    }
  }

  stat({ path }: Inode): FileStats | undefined {
    return this.#disk.stat(this.#inside(path));
  }

  targetOf(link: Inode): string {
    const path = this.#inside(link.path);
    return targetForGuest(this.#disk.root, path, this.#disk.readlink(path), this.top.path);
  }

  read(file: Inode, admit: (size: number) => void): Uint8Array {
    return this.#disk.read(this.#readable(file), admit, false);
  }

  readPart(file: Inode, length: number, position: number): Uint8Array {
    return this.#disk.readPart(this.#readable(file), length, position);
  }

  hostPath({ path }: Inode): string {
    return `${this.#disk.root}/${this.#inside(path)}`;
  }

  close(): void {
    this.#disk.close();
  }

  #readable(file: Inode): string {
    // Some secrets are known only by their folder, which may be the mounted one or lie above it.
    if (SECRETS.refusal(this.hostPath(file)))
      fail("EACCES", "[guard-secret] Secrets in a mounted folder cannot be read.");
    return this.#inside(file.path);
  }

  #inside(path: string): string {
    return path.slice(this.top.path.length + 1) || ".";
  }

  #inode(type: number, path: string): Inode {
    return Object.assign(new Inode(type, path), { isFixed: true, mount: this });
  }
}
