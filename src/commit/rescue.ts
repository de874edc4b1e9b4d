import { join } from "node:path";
import { parentOf } from "../util/paths.ts";
import { printableLine } from "../util/printable.ts";
import type { Workspace } from "../workspace/types.ts";
import { RootedDisk } from "./disk.ts";
import { unless } from "./faults.ts";

/** What a rollback tells a person about the paths that it left as they are. */
export class Leftovers {
  readonly #refuge: RootedDisk;
  readonly #folder: string;
  readonly #notes = new Map<string, string>();

  /** `refuge` takes the copies: the state folder, or else the workspace itself. */
  constructor(refuge: Workspace, plan: string) {
    this.#refuge = new RootedDisk(refuge);
    this.#folder = `rescued/${plan}`;
  }

  get notes(): string[] {
    return [...this.#notes.values()];
  }

  leave(path: string, more = ""): void {
    const note = printableLine(`${path} was changed in the meantime, and is left as it is.${more}`);
    if (more || !this.#notes.has(path)) this.#notes.set(path, note);
  }

  /** The original cannot go back to its place, and is about to lose its last name. So the copy is flushed. */
  async rescue(path: string, original: Iterable<Uint8Array>): Promise<void> {
    const copy = `${this.#folder}/${path}`;
    const folders = ["."];
    for (const name of parentOf(copy).split("/")) {
      const folder = join(folders.at(-1) as string, name);
      unless(["EEXIST"], () => this.#refuge.mkdir(folder));
      folders.push(folder);
    }
    unless(["ENOENT"], () => this.#refuge.unlink(copy));
    using file = this.#refuge.open(copy, "create");
    await file.append(original);
    await file.flush();
    await this.#refuge.flushFolders(folders);
    this.leave(path, ` Its earlier version is at ${this.#refuge.at(copy)}`);
  }
}
