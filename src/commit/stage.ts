import type { Stats } from "node:fs";
import type { Bodies, BodySource } from "../ledger/bodies.ts";
import { chunksOf, type Stores } from "../ledger/chunks.ts";
import { type CommitJournal, commitHolder, journalHolder } from "../ledger/commits.ts";
import { folderOriginOf, type PendingFile, type SeenFile, sourceOf } from "../protocol/changes.ts";
import { pace } from "../util/pace.ts";
import { parentOf } from "../util/paths.ts";
import type { Workspace } from "../workspace/types.ts";
import { Access, type Creation } from "./access.ts";
import { isMine, RootedDisk } from "./disk.ts";
import { ChangedMeanwhile, faultAt, unless } from "./faults.ts";
import type { CheckedEdit } from "./inspect.ts";
import { Flusher, isSparse } from "./open-file.ts";
import { folderOrigins } from "./origins.ts";
import { privateFolderOf, type Slot, staysInPlace } from "./slots.ts";

/** A file to write under a temporary name. */
interface NewFile extends Creation {
  file: PendingFile | SeenFile;
  mtimeMs: number | undefined;
  sparse: boolean;
}

/** What `apply` needs besides the journal. */
export interface Staged {
  access: Access;
  /** The folders to make, by path. */
  folders: Map<string, Creation>;
}

/**
 * Prepares all that a commit and its rollback need, and checks every byte that will be written. No path that the plan
 * names is touched. A file that will be changed in place has both its versions in the store. Any other new file is
 * written under a temporary name, and each file that will lose its name gets a second one.
 */
export class Stage {
  readonly #disk: RootedDisk;
  readonly #bodies: Bodies;
  readonly #stores: Stores;
  readonly #journal: CommitJournal;
  readonly #slots: ReadonlyMap<string, Slot>;
  readonly #edits: ReadonlyMap<string, CheckedEdit>;
  readonly #creations: Creation[] = [];
  readonly #privateFolders = new Set<string>();
  /** Bytes that only this journal needs from the store. */
  readonly #transient: (BodySource & { path: string })[] = [];
  /** The paths whose files live on, as they are or as copies, with how many of their first bytes. */
  readonly #carried = new Map<string, number>();

  constructor(
    { workspace, bodies }: { workspace: Workspace; bodies: Bodies },
    journal: CommitJournal,
    slots: ReadonlyMap<string, Slot>,
    edits: ReadonlyMap<string, CheckedEdit>,
  ) {
    this.#disk = new RootedDisk(workspace);
    this.#bodies = bodies;
    this.#stores = { bodies, readDisk: (path) => this.#disk.chunks(path) };
    this.#journal = journal;
    this.#slots = slots;
    this.#edits = edits;
  }

  async prepare(onProgress: (done: number) => void): Promise<Staged> {
    const origins = await folderOrigins(this.#slots);
    let done = 0;
    for (const [path, slot] of this.#slots) {
      await this.#at(slot, async () => {
        const edit = this.#edits.get(path) as CheckedEdit;
        await this.#incoming(slot, edit, origins.get(path));
        this.#outgoing(slot, edit);
      });
      onProgress(++done);
    }
    const access = new Access(this.#disk, this.#slots);
    await access.decide(this.#creations, this.#leaving());
    await this.#writeFiles(access);
    await this.#keep(journalHolder(this.#journal.plan), this.#transient);
    if (this.#journal.kind === "commit") await this.#keep(commitHolder(this.#journal.plan), this.#displaced());
    const used = this.#slots.values().filter(({ transition }) => !staysInPlace(transition));
    await this.#disk.flushFolders(used.flatMap(({ home, incoming }) => [home, parentOf(incoming)]));
    const folders = this.#creations.filter(({ isFolder }) => isFolder);
    return { access, folders: new Map(folders.map((folder) => [folder.at, folder])) };
  }

  async #at(slot: Slot, work: () => Promise<void>): Promise<void> {
    await pace();
    try {
      if (!new RootedDisk(this.#disk.workspace).isFolder(slot.home)) throw new ChangedMeanwhile(slot.transition.path);
      await work();
    } catch (error) {
      throw faultAt(slot.transition.path, error);
    }
  }

  /** Makes the slot's private folder, if it needs one, and gives `path`. */
  #temporary(slot: Slot, path: string): string {
    const folder = privateFolderOf(slot);
    if (folder !== undefined && !this.#privateFolders.has(folder)) {
      this.#disk.mkdir(folder);
      this.#privateFolders.add(folder);
    }
    return path;
  }

  #outgoing(slot: Slot, { path, before, stats }: CheckedEdit): void {
    if (!stats || !before || before.type === "directory" || staysInPlace(slot.transition)) return;
    const at = this.#temporary(slot, slot.outgoing);
    if (before.type === "symlink") {
      this.#disk.symlink(at, before.target);
      this.#disk.keepOwner(at, stats);
    } else if (!this.#disk.link(path, at)) {
      const copy = { file: { ...before, from: path }, mtimeMs: stats.mtimeMs, sparse: isSparse(stats) };
      this.#creations.push({ slot, at, isFolder: false, mode: before.mode, model: path, ...copy } as NewFile);
    }
  }

  async #incoming(slot: Slot, edit: CheckedEdit, emptiedFolder: string | undefined): Promise<void> {
    const { path, before, after, stats, original } = edit;
    if (after?.type === "file") return this.#file(slot, edit, after);
    if (after?.type === "symlink") {
      this.#disk.symlink(this.#temporary(slot, slot.incoming), after.target);
      this.#disk.keepOwner(slot.incoming, original?.owner ?? stats);
      if (original?.mtimeMs !== undefined) this.#disk.setTime(slot.incoming, original.mtimeMs);
    } else if (after && (before?.type !== "directory" || slot.transition.remade)) {
      const at = this.#temporary(slot, path);
      const origin = folderOriginOf(after);
      const movedFolder = origin !== undefined && this.#disk.isFolder(origin) ? origin : emptiedFolder;
      this.#creations.push({ slot, at, isFolder: true, mode: after.mode, model: original ?? movedFolder });
    }
  }

  async #file(slot: Slot, edit: CheckedEdit, file: PendingFile | SeenFile): Promise<void> {
    const { path, before, stats, original } = edit;
    const { transition } = slot;
    const { from, kept = 0 } = transition;
    const source = this.#edits.get(from ?? "");
    const old = source?.before as SeenFile | undefined;
    // A rename would replace a file that the committer may not write. Only its owner can lift that, with its mode.
    const isLifted = before?.type === "file" && before.mode !== file.mode && isMine(stats as Stats);
    const keepsBytes = from === path && old?.digest === file.digest;
    if (before?.type === "file" && !isLifted && !keepsBytes) this.#disk.requireWritable(path);

    if (source?.stats && old) {
      this.#carried.set(source.path, kept);
      const isUntouched = old.digest === file.digest && old.mode === file.mode && !transition.retimed;
      const canStay = isUntouched || this.#canRewrite(source, old.digest !== file.digest);
      if (canStay && (from === path || this.#disk.link(source.path, this.#temporary(slot, slot.incoming)))) {
        if (from === path || !isUntouched) await this.#rewrite(slot, edit, source);
        return;
      }
    }
    const model = from ?? ("from" in file ? file.from : (original ?? (before?.type === "file" ? path : undefined)));
    const copyOf = sourceOf(file)?.path;
    const copied = copyOf === undefined ? undefined : this.#disk.stat(copyOf);
    this.#creations.push({
      ...{ slot, at: this.#temporary(slot, slot.incoming), isFolder: false, mode: file.mode, model, copyOf, file },
      mtimeMs: (file as PendingFile).mtimeMs ?? ("from" in file ? copied?.mtimeMs : undefined),
      sparse: original?.sparse ?? (copied !== undefined && isSparse(copied)),
    } as NewFile);
  }

  #canRewrite({ path, stats }: CheckedEdit, changesBytes: boolean): boolean {
    // Its other names may lie outside the workspace.
    if (stats?.nlink !== 1) return false;
    if (!changesBytes) return true;
    // A program that is running cannot be written.
    const mayRun = stats.mode & 0o111 && stats.mode & 0o200;
    const open = (): true => this.#disk.open(path, "write")[Symbol.dispose]() ?? true;
    return this.#disk.mayRead(path) && (!mayRun || (unless(["ETXTBSY", "EACCES"], open) ?? false));
  }

  async #rewrite({ transition }: Slot, { path, after, original }: CheckedEdit, source: CheckedEdit): Promise<void> {
    const [old, file] = [source.before as SeenFile, after as PendingFile];
    transition.rewrite = { added: [] };
    if (old.digest === file.digest) return;
    const { kept = 0 } = transition;
    const parts = "parts" in file ? file.parts.slice(kept > 0 ? 1 : 0) : undefined;
    const whole = { digest: file.digest, size: file.size };
    if (parts?.every((part) => part.path === undefined)) {
      for (const _ of chunksOf(file, this.#stores)) await pace();
      transition.rewrite.added = parts.map(({ digest, size }) => ({ digest, size }));
    } else {
      // They come from a file of the workspace, which may itself have changed by the time that they are needed.
      this.#transient.push({ ...whole, path, chunks: () => chunksOf(file, this.#stores) });
      transition.rewrite.added = [whole];
    }
    if (kept === old.size) return;
    if (original?.sparse || isSparse(source.stats as Stats)) transition.rewrite.sparse = true;
    if (this.#journal.kind === "commit") {
      transition.rewrite.old = { digest: old.digest, skip: kept };
      return;
    }
    const digest = kept === 0 ? old.digest : ((await this.#disk.digest(source.path, kept)) as string);
    this.#transient.push({ digest, size: old.size - kept, path, chunks: () => this.#disk.chunks(source.path, kept) });
    transition.rewrite.old = { digest, skip: 0 };
  }

  /** The entries whose attributes would be lost to a rollback or an undo. A rollback has a file's second name. */
  #leaving(): Slot[] {
    const hasLeft = ({ transition: { path, before, after, remade } }: Slot): boolean =>
      before?.type === "directory"
        ? after?.type !== "directory" || remade === true
        : before?.type === "file" && this.#journal.kind === "commit" && !this.#carried.has(path);
    return this.#slots.values().filter(hasLeft).toArray();
  }

  /** The files whose bytes an undo could find nowhere else. */
  *#displaced(): Generator<BodySource & { path: string }> {
    for (const { path, before } of this.#edits.values()) {
      if (before?.type !== "file" || this.#carried.get(path) === before.size) continue;
      yield { digest: before.digest, size: before.size, path, chunks: () => this.#disk.chunks(path) };
    }
  }

  async #keep(holder: string, sources: Iterable<BodySource & { path: string }>): Promise<void> {
    let current = "";
    const tracked = Iterator.from(sources).map((source) => {
      current = source.path;
      return source;
    });
    await this.#bodies.keep(holder, tracked).catch((error: unknown) => {
      throw faultAt(current, error);
    });
  }

  async #writeFiles(access: Access): Promise<void> {
    const files = this.#creations.filter((creation): creation is NewFile => !creation.isFolder);
    await access.attribute(files);
    using flusher = new Flusher();
    for (const creation of files) {
      const { slot, at, file, mtimeMs, sparse, attributes } = creation;
      await this.#at(slot, async () => {
        const made = attributes && this.#disk.stat(at);
        if (made && made.uid !== process.geteuid?.()) throw new ChangedMeanwhile(slot.transition.path);
        const staged = flusher.add(this.#disk.open(at, made ? "write" : "create"));
        const chunks = chunksOf(file, this.#stores);
        await (sparse ? staged.overwriteWithHoles(0, chunks, file.size) : staged.append(chunks));
        if (mtimeMs !== undefined) staged.setTime(mtimeMs);
        const mode = staged.setMode(access.own(creation));
        if (at === slot.incoming) (slot.transition.after as SeenFile).mode = mode;
        await flusher.makeRoom();
      });
    }
    await flusher.flush();
  }
}
