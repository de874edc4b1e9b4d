import fs from "node:fs";
import { pipeline } from "node:stream/promises";
import { RootedDisk } from "../../commit/disk.ts";
import { modeOf, OWNER_ALL, PERMISSIONS } from "../../commit/modes.ts";
import type { Environment } from "../../host/environment.ts";
import { type Change, sourceOf } from "../../protocol/changes.ts";
import { pace } from "../../util/pace.ts";
import { childOf, inTreeOrder, parentOf } from "../../util/paths.ts";
import { readFile } from "../../workbench/bytes.ts";
import { inSeconds } from "../../workspace/times.ts";

/**
 * The folder that an overlay lays over the workspace. It holds what a plan writes, and an empty file over each path that
 * the plan removes or that must stay hidden. The command's side deletes those, and should that fail they still hide.
 */
export class Layer {
  /** The paths of the empty files, as the bytes of their names. */
  readonly covers: Buffer[] = [];
  readonly #environment: Environment;
  readonly #folder: string;
  readonly #isHidden: (path: string) => boolean;
  readonly #disk: RootedDisk;
  /** What the layer holds. Nothing is made inside anything but a folder of its own, so no link is ever followed. */
  readonly #made = new Map<string, "folder" | "other">([[".", "folder"]]);

  constructor(environment: Environment, folder: string, isHidden: (path: string) => boolean) {
    this.#environment = environment;
    this.#folder = folder;
    this.#isHidden = isHidden;
    this.#disk = new RootedDisk(environment.workspace);
  }

  async fill(changes: readonly Change[]): Promise<void> {
    for (const change of inTreeOrder(changes)) await this.#apply(change);
    await this.#survey(".");
  }

  async #apply({ path, after }: Change): Promise<void> {
    await pace();
    if (!this.#makeFolder(parentOf(path))) return;
    if (after?.type === "directory") return void this.#makeFolder(path, after.mode);
    if (!after || this.#isHidden(path) || this.#isHidden(sourceOf(after)?.path ?? path)) return this.#cover(path);
    this.#made.set(path, "other");
    if (after.type === "symlink") return fs.symlinkSync(after.target, this.#at(path));
    await this.#write(path, readFile(this.#environment, after), after.mode, after.mtimeMs);
  }

  /** Covers what is hidden in a folder of the workspace. A workspace in memory is under no overlay, so the rest is copied. */
  async #survey(folder: string): Promise<void> {
    const { workspace } = this.#environment;
    for (const entry of this.#disk.rawEntries(folder)) {
      await pace();
      const name = entry.name.toString();
      const path = childOf(folder, name);
      const made = this.#made.get(path);
      if (made === "other" || (made && !entry.isDirectory())) continue;
      // No rule can name what is not UTF-8, and a socket or a device leads out.
      const isPlain =
        entry.name.equals(Buffer.from(name)) && (entry.isDirectory() || entry.isFile() || entry.isSymbolicLink());
      if (!isPlain) this.#cover(folder, entry.name);
      else if (entry.isDirectory() ? !this.#mayList(path) : this.#isHidden(path)) this.#cover(path);
      else {
        if (workspace.inMemory) await this.#copy(path);
        if (entry.isDirectory()) await this.#survey(path);
      }
    }
  }

  async #copy(path: string): Promise<void> {
    const stats = this.#disk.stat(path);
    if (stats?.isDirectory()) this.#makeFolder(path);
    else if (stats?.isSymbolicLink()) fs.symlinkSync(this.#disk.readlink(path), this.#at(path));
    else if (stats) await this.#write(path, this.#disk.chunks(path), modeOf(stats), stats.mtimeMs);
  }

  async #write(path: string, chunks: Iterable<Uint8Array>, mode: number, mtimeMs: number | undefined): Promise<void> {
    const at = this.#at(path);
    await pipeline(chunks, fs.createWriteStream(at, { flags: "wx" }));
    fs.chmodSync(at, mode & PERMISSIONS);
    if (mtimeMs !== undefined) fs.utimesSync(at, new Date(), inSeconds(mtimeMs));
  }

  /** With `name`, it covers that entry of the folder `path`. */
  #cover(path: string, name?: Buffer): void {
    if (!this.#makeFolder(name ? path : parentOf(path))) return;
    const covered = name ? Buffer.concat([Buffer.from(`${path}/`), name]) : Buffer.from(path);
    fs.writeFileSync(Buffer.concat([Buffer.from(`${this.#folder}/`), covered]), "", { flag: "wx" });
    if (!name) this.#made.set(path, "other");
    this.covers.push(covered);
  }

  /** False if something else stands there or above. The owner keeps all rights, to remove the covers and the layer. */
  #makeFolder(path: string, mode?: number): boolean {
    if (!this.#made.has(path) && this.#makeFolder(parentOf(path))) {
      fs.mkdirSync(this.#at(path));
      fs.chmodSync(this.#at(path), ((mode ?? this.#disk.stat(path)?.mode ?? 0) & PERMISSIONS) | OWNER_ALL);
      this.#made.set(path, "folder");
    }
    return this.#made.get(path) === "folder";
  }

  /** A folder that cannot be listed cannot be searched for secrets. */
  #mayList(folder: string): boolean {
    return this.#made.has(folder) || this.#disk.mayRead(folder);
  }

  #at(path: string): string {
    return `${this.#folder}/${path}`;
  }
}
