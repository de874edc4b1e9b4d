import { fold } from "../../gate/paths.ts";
import { childOf } from "../../util/paths.ts";
import type { Disk } from "./disk.ts";
import { quietly } from "./errno.ts";

const NOT_ASCII = /[^ -~]/;

/**
 * Tells a name from its other spellings, on a disk that ignores case or the encoding of accents. Only a listing shows
 * how a name is really spelt, so a folder is listed, but only once a look under another spelling has found something.
 */
export class Spellings {
  readonly #disk: Disk;
  readonly #mindsCase = new Set<string>();
  /** For each folder that had to be listed, its names by their folded form. Nothing, if it may not be listed. */
  readonly #names = new Map<string, Map<string, string[]> | undefined>();

  constructor(disk: Disk) {
    this.#disk = disk;
  }

  /** For a name under which the disk finds something: whether that is its real name. */
  isExact(folder: string, name: string): boolean {
    if (this.#isKnownExact(folder, name)) return true;
    if (!NOT_ASCII.test(name) && !this.#names.has(folder)) {
      const other = name === name.toLowerCase() ? name.toUpperCase() : name.toLowerCase();
      if (other === name) return true;
      if (!this.#has(folder, other)) return Boolean(this.#mindsCase.add(folder));
    }
    return this.#spellingsOf(folder, name)?.includes(name) ?? true;
  }

  /** The real name of what the disk finds under `name`, if it finds something and that is spelt differently. */
  otherThan(folder: string, name: string): string | undefined {
    if (this.#isKnownExact(folder, name) || !this.#has(folder, name) || this.isExact(folder, name)) return undefined;
    return this.#spellingsOf(folder, name)?.[0];
  }

  #isKnownExact(folder: string, name: string): boolean {
    return this.#disk.isExact || (this.#mindsCase.has(folder) && !NOT_ASCII.test(name));
  }

  #has(folder: string, name: string): boolean {
    return quietly(() => this.#disk.stat(childOf(folder, name))) !== undefined;
  }

  #spellingsOf(folder: string, name: string): string[] | undefined {
    if (!this.#names.has(folder)) {
      const names = quietly(() => this.#disk.list(folder))?.map((entry) => entry.name);
      this.#names.set(folder, names && Map.groupBy(names, fold));
    }
    const names = this.#names.get(folder);
    return names && (names.get(fold(name)) ?? []);
  }
}
