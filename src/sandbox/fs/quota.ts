import { MB } from "../../protocol/limits.ts";
import type { FilesSetting } from "./setting.ts";

/** Counts what a run holds in the worker's memory. Each check comes before the memory is taken. */
export class Quota {
  /** All the bytes that the run has read from files and written to them. */
  readonly traffic = { readBytes: 0, writtenBytes: 0 };
  readonly #setting: FilesSetting;
  #bytes = 0;
  #files = 0;
  #copied = 0;

  constructor(setting: FilesSetting) {
    this.#setting = setting;
  }

  readonly admitRead = (size: number): void => {
    if (size > this.#setting.limits.readMb * MB) this.#setting.exceed("readMb", `Reading ${size} bytes at once`);
  };

  /** Checks that `more` bytes could be held. */
  readonly admitWrite = (more: number): void => {
    const bytes = this.#bytes + more;
    if (bytes > this.#setting.limits.writeMb * MB) this.#setting.exceed("writeMb", `Holding ${bytes} written bytes`);
  };

  /** Fewer than none gives bytes back. */
  holdBytes(more: number): void {
    this.admitWrite(more);
    this.#bytes += more;
  }

  /** A copy that shares its source's bytes takes no memory, but a commit must write it. */
  shareBytes(more: number): void {
    this.#copied += more;
    this.traffic.writtenBytes += more;
    if (this.#copied > this.#setting.limits.copyMb * MB)
      this.#setting.exceed("copyMb", `Copying ${this.#copied} bytes`);
  }

  /** Very long paths count as written bytes, or they would be a way to hold memory for free. */
  holdPath(path: string, count: 1 | -1): void {
    const files = this.#files + count;
    if (files > this.#setting.limits.writeFiles) this.#setting.exceed("writeFiles", `Changing ${files} files`);
    if (path.length > 255) this.holdBytes(count * path.length);
    this.#files = files;
  }

  space(): [bytes: number, freeBytes: number, files: number, freeFiles: number] {
    const { writeMb, writeFiles } = this.#setting.limits;
    return [writeMb * MB, writeMb * MB - this.#bytes, writeFiles, writeFiles - this.#files];
  }
}
