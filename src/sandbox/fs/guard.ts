import { DIRECTORY } from "../../protocol/file-calls.ts";
import { fail, quietly } from "./errno.ts";
import { type Inode, inWorkspace } from "./inode.ts";
import type { FileAction, FilesSetting } from "./setting.ts";
import type { Tree } from "./tree.ts";

export const READ = 4;
export const WRITE = 2;
export const EXECUTE = 1;

/** Who may do what: the gate's answer, and the permission bits as they bind the source's user. */
export class Guard {
  readonly #setting: FilesSetting;
  readonly #tree: Tree;
  readonly #user: number;
  readonly #leads = new Map<Inode, boolean>();

  constructor(setting: FilesSetting, tree: Tree) {
    this.#setting = setting;
    this.#tree = tree;
    this.#user = setting.source.user;
  }

  /** Fails, and leaves a refusal on record, unless the gate allows it. Only the workspace is gated. */
  ask(action: FileAction, path: string): void {
    const reason = inWorkspace(path) ? this.#setting.refusal(action, path) : undefined;
    if (reason !== undefined) fail("EACCES", reason);
  }

  allows(action: FileAction, path: string): boolean {
    return !inWorkspace(path) || this.#setting.allows(action, path);
  }

  /** A file with a guarded name holds no secret if this run made it: all in it came from what the run could read. */
  isOwnSecret(inode: Inode | undefined): boolean {
    return inode?.isCreated === true && inWorkspace(inode.path) && this.#setting.isSecret(inode.path);
  }

  /** Whether a guest may know that it exists: it is allowed, or it is a folder on the way to something that is. */
  shows(inode: Inode): boolean {
    if (this.allows("fs.list", inode.path)) return true;
    if (inode.type !== DIRECTORY) return false;
    let leads = this.#leads.get(inode);
    if (leads === undefined) {
      const children = [...(quietly(() => this.#tree.children(inode))?.values() ?? [])];
      leads = children.some(({ path }) => this.allows("fs.list", path)) || children.some((child) => this.shows(child));
      this.#leads.set(inode, leads);
    }
    return leads;
  }

  /** Something new is in `folder`, so it and the folders above it may now lead to what is allowed. */
  reconsider(folder: Inode | undefined): void {
    for (let above = folder; above && this.#leads.size > 0; above = above.parent) this.#leads.delete(above);
  }

  /** For a look that goes on to the disk, which enforces the modes that it has itself. */
  permitLook(inode: Inode, wanted: number): void {
    if (inode.mode !== undefined) this.permit(inode, wanted);
  }

  /** Fails unless the permission bits give all of `wanted`. */
  permit(inode: Inode, wanted: number): void {
    if (inode.isFixed && wanted & WRITE) fail("EROFS", "Only /workspace and /tmp can be changed.");
    if ((this.#bitsFor(inode, wanted) & wanted) !== wanted) fail("EACCES");
  }

  #bitsFor(inode: Inode, wanted: number): number {
    const user = inode.mount ? process.geteuid?.() : this.#user;
    if (user === 0) {
      const needsBit = wanted & EXECUTE && inode.type !== DIRECTORY;
      return needsBit && (this.#tree.modeOf(inode) & 0o111) === 0 ? READ | WRITE : READ | WRITE | EXECUTE;
    }
    const mode = this.#tree.modeOf(inode);
    const stats = this.#tree.statsOf(inode);
    if (!stats || stats.uid === user) return mode >> 6;
    return process.getgroups?.().includes(stats.gid) ? mode >> 3 : mode;
  }
}
