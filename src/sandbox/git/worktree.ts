import { DIRECTORY, FILE, SYMLINK } from "../../protocol/file-calls.ts";
import { isOff, MODE, NO_ID, type Version } from "../../protocol/git-calls.ts";
import { blobId } from "../../util/digest.ts";
import { childOf } from "../../util/paths.ts";
import { readAll } from "../fs/contents.ts";
import { quietly } from "../fs/errno.ts";
import { READ } from "../fs/guard.ts";
import type { Inode } from "../fs/inode.ts";
import type { View } from "../fs/view.ts";
import { fromByteString, type GitFolder, toByteString, unsupported } from "./folder.ts";
import type { Staged } from "./index-file.ts";

/** Node gives a file's times as fractions of a millisecond, which round. */
const isSameTime = (a: number, b: number): boolean => Math.abs(a - b) < 0.001;

/** A repository's files as the run sees them. It follows no link, and makes nothing an input of the plan. */
export class Worktree {
  readonly #view: View;
  readonly #top: string;
  readonly #folder: GitFolder;
  readonly #config: Map<string, string>;
  readonly #indexedMs: number;

  constructor(view: View, top: string, folder: GitFolder, config: Map<string, string>) {
    this.#view = view;
    this.#top = top;
    this.#folder = folder;
    this.#config = config;
    this.#indexedMs = folder.stat("index")?.mtimeMs ?? 0;
  }

  /** As the gate wants it. */
  workspacePath(path: string): string {
    return path === "" ? this.#top : childOf(this.#top, fromByteString(path));
  }

  allows(action: "fs.read" | "fs.list", path: string): boolean {
    return this.#view.guard.allows(action, this.workspacePath(path));
  }

  list(path: string): string[] {
    const { tree, guard } = this.#view;
    const folder = this.#find(path);
    if (folder?.type !== DIRECTORY) return [];
    return [...(quietly(() => tree.children(folder)) ?? [])]
      .filter(([, child]) => [FILE, DIRECTORY, SYMLINK].includes(child.type) && guard.shows(child))
      .map(([name, { type }]) => toByteString(type === DIRECTORY ? `${name}/` : name));
  }

  /** It is for the caller to ask the gate. Valid until the next call. */
  read(path: string): Uint8Array | undefined {
    const file = this.#find(path);
    if (file?.type === SYMLINK) return Buffer.from(this.#view.tree.targetOf(file));
    if (file?.type !== FILE) return undefined;
    this.#view.guard.permitLook(file, READ);
    return readAll(this.#view, file, this.#folder.budget.admit, false);
  }

  /** Whether the actor can read these very bytes from the workspace, whatever the run has done to them since. */
  hasOnDisk(path: string, id: string): boolean {
    const { disk } = this.#view;
    const place = this.workspacePath(path);
    return quietly(() => blobId(disk.read(place, this.#folder.budget.admit, false))) === id;
  }

  /** In a sparse checkout, git stops skipping a file as soon as it exists. */
  skips({ path, isSkipped }: Staged): boolean {
    return isSkipped && (isOff(this.#config.get("core.sparsecheckout") ?? "false") || !this.#find(path));
  }

  version(staged: Staged): Version | undefined {
    const { path, id } = staged;
    this.#folder.budget.tick();
    if (staged.isAssumed || this.skips(staged)) return { mode: staged.mode, id };
    if (toByteString(fromByteString(path)) !== path) unsupported("A tracked file whose name is not UTF-8");
    const file = this.#find(path);
    // The guest looks into a submodule as a repository of its own, under the same rules.
    if (file?.type === DIRECTORY && staged.mode === MODE.submodule) return { mode: staged.mode, id: NO_ID };
    if (file?.type !== FILE && file?.type !== SYMLINK) return undefined;
    const mode = this.#modeOf(file, staged.mode);
    if (this.#looksStaged(file, staged)) return { mode, id };
    const found = blobId(this.read(path) as Uint8Array);
    // A guess at a file's contents could be checked against its id.
    return { mode, id: found === id || this.allows("fs.read", path) ? found : NO_ID };
  }

  #modeOf(file: Inode, staged: number): number {
    if (file.type === SYMLINK || (staged === MODE.link && isOff(this.#config.get("core.symlinks")))) return MODE.link;
    if (isOff(this.#config.get("core.filemode"))) return staged === MODE.program ? staged : MODE.file;
    return this.#view.tree.modeOf(file) & 0o100 ? MODE.program : MODE.file;
  }

  /** A file that was written in the instant that the index was may have changed unseen. */
  #looksStaged(file: Inode, { size, mtimeMs, ctimeMs, isIntended, stage }: Staged): boolean {
    if (file.content || file.origin !== file.path || isIntended || stage > 0 || mtimeMs >= this.#indexedMs)
      return false;
    const stats = this.#view.tree.statsOf(file);
    if (!stats || stats.size % 2 ** 32 !== size) return false;
    return isSameTime(stats.mtimeMs, mtimeMs) && isSameTime(stats.ctimeMs, ctimeMs);
  }

  #find(path: string): Inode | undefined {
    const { tree } = this.#view;
    const place = this.workspacePath(path);
    let inode: Inode | undefined = tree.workspace;
    for (const name of place === "." ? [] : place.split("/")) {
      const folder: Inode | undefined = inode;
      inode = folder?.type === DIRECTORY ? quietly(() => tree.child(folder, name)) : undefined;
    }
    // The gate was asked about this spelling, and no other.
    return inode?.path === place ? inode : undefined;
  }
}
