import fs, { type Stats } from "node:fs";
import type { CommitStore, Journal, Owner } from "../ledger/commits.ts";
import { digestIn } from "../plan/operations.ts";
import { parentOf } from "../plan/paths.ts";
import type { PendingFile, SeenFile } from "../protocol/changes.ts";
import { MB } from "../protocol/limits.ts";
import { Disk, modeOf } from "./disk.ts";
import { ChangedMeanwhile, faultAt } from "./faults.ts";
import { Flusher, flushFolders, type Slot, slotsOf } from "./files.ts";
import type { CheckedEdit } from "./inspect.ts";
import { keepOwner } from "./owners.ts";
import { pace } from "./pace.ts";

/** The ledger is written in short transactions, so that other processes' runs need not wait. */
const DISPLACED_AT_ONCE = 8 * MB;

interface Attributes {
  mode: number;
  owner: Owner | undefined;
  mtimeMs: number | undefined;
}

/**
 * Prepares everything that can fail for want of space, under temporary names: each new file, and a second name for
 * each file that will go. No path that the plan names is touched.
 */
export class Stage {
  readonly #root: string;
  readonly #disk: Disk;
  readonly #store: CommitStore;
  readonly #journal: Journal;
  readonly #edits: Map<string, CheckedEdit>;
  readonly #flusher = new Flusher();
  /** Files that have been given their new name already. A second would tie two files together. */
  readonly #moved = new Set<string>();

  constructor(root: string, store: CommitStore, journal: Journal, edits: readonly CheckedEdit[]) {
    this.#root = root;
    this.#disk = new Disk(root);
    this.#store = store;
    this.#journal = journal;
    this.#edits = new Map(edits.map((edit) => [edit.path, edit]));
  }

  async prepare(onProgress: (done: number) => void): Promise<void> {
    using flusher = this.#flusher;
    const slots = slotsOf(this.#journal);
    for (const [index, slot] of slots.entries()) {
      await pace();
      try {
        if (!new Disk(this.#root).isFolder(parentOf(slot.incoming))) throw new ChangedMeanwhile(slot.path);
        const edit = this.#edits.get(slot.path) as CheckedEdit;
        await this.#outgoing(slot, edit);
        await this.#incoming(slot, edit);
      } catch (error) {
        throw faultAt(slot.path, error);
      }
      onProgress(index + 1);
    }
    await flusher.flush();
    const staged = slots.map(({ incoming }) => incoming);
    await flushFolders(this.#root, staged);
  }

  /** Copies to the ledger the files at `paths`, whose bytes an undo could find nowhere else. */
  async saveDisplaced(paths: readonly string[]): Promise<void> {
    const files = new Map(paths.map((path) => [digestIn(this.#edits.get(path)?.before), path]));
    const parts: Parameters<CommitStore["saveDisplaced"]>[1] = [];
    let size = 0;
    for (const [digest, path] of files) {
      if (digest === undefined) continue;
      let part = 0;
      for (const bytes of this.#disk.parts(path)) {
        parts.push({ digest, part: part++, bytes });
        size += bytes.length;
        if (size >= DISPLACED_AT_ONCE) {
          this.#store.saveDisplaced(this.#journal.plan, parts.splice(0));
          size = 0;
        }
        await pace();
      }
    }
    this.#store.saveDisplaced(this.#journal.plan, parts);
  }

  async #outgoing({ path, outgoing, before, after }: Slot, { stats }: CheckedEdit): Promise<void> {
    if (!stats || before?.type === "directory") return;
    if (before?.type === "symlink") return this.#symlink(outgoing, before.target, stats);
    // A rename would replace a file that the committer may not write. Only its owner can lift that, with its mode.
    if (before && after?.type === "file" && !(after.mode !== before.mode && stats.uid === process.getuid?.())) {
      fs.accessSync(this.#disk.at(path), fs.constants.W_OK);
    }
    if (!this.#link(path, outgoing)) await this.#write(outgoing, this.#disk.parts(path), attributesOf(stats));
  }

  async #incoming(slot: Slot, { after, stats, newOwner }: CheckedEdit): Promise<void> {
    const owner = newOwner ?? stats;
    if (after?.type === "symlink") return this.#symlink(slot.incoming, after.target, owner);
    if (after?.type !== "file") return;
    const { mode, mtimeMs } = after as PendingFile;
    const staged = slot.after as SeenFile;
    if (!("from" in after)) {
      const parts = "bytes" in after ? [after.bytes] : this.#store.displaced(this.#journal.plan, after.digest);
      staged.mode = await this.#write(slot.incoming, parts, { mode, owner, mtimeMs }, after.size);
      return;
    }
    const source = this.#edits.get(after.from);
    const original = attributesOf(source?.stats ?? fs.lstatSync(this.#disk.at(after.from)));
    // A new mode or time goes on a copy, because the file may have other names that the plan does not mention.
    const isPlainMove =
      source && digestIn(source.after) !== after.digest && original.mode === mode && mtimeMs === undefined;
    if (isPlainMove && !this.#moved.has(after.from) && this.#link(after.from, slot.incoming)) {
      this.#moved.add(after.from);
      return;
    }
    const attributes = { mode, owner: newOwner ?? original.owner, mtimeMs: mtimeMs ?? original.mtimeMs };
    staged.mode = await this.#write(slot.incoming, this.#disk.parts(after.from), attributes, after.size);
  }

  /** False where a second name cannot be had: across filesystems, on some of them, or for another user's file. */
  #link(from: string, to: string): boolean {
    try {
      fs.linkSync(this.#disk.at(from), this.#disk.at(to));
      return true;
    } catch {
      return false;
    }
  }

  #symlink(path: string, target: string, owner: Owner | undefined): void {
    fs.symlinkSync(target, this.#disk.at(path));
    keepOwner(this.#disk.at(path), owner);
  }

  /** Gives the mode that the file really has, since not every filesystem keeps one. */
  async #write(path: string, parts: Iterable<Uint8Array>, wanted: Attributes, size?: number): Promise<number> {
    const file = fs.openSync(this.#disk.at(path), "wx", 0o600);
    try {
      for (const part of parts) {
        fs.writeFileSync(file, part);
        await pace();
      }
      const isKept = keepOwner(this.#disk.at(path), wanted.owner);
      // Another's setuid program must not become one that runs as the committer.
      fs.fchmodSync(file, isKept ? wanted.mode : wanted.mode & 0o1777);
      if (wanted.mtimeMs !== undefined) fs.futimesSync(file, new Date(), wanted.mtimeMs / 1000);
      const stats = fs.fstatSync(file);
      if (size !== undefined && stats.size !== size) throw new Error("Some of a file's bytes are missing");
      return modeOf(stats);
    } finally {
      await this.#flusher.add(file);
    }
  }
}

function attributesOf(stats: Stats): Attributes {
  return { mode: modeOf(stats), owner: stats, mtimeMs: stats.mtimeMs };
}
