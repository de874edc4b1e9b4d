import { DIRECTORY } from "../../protocol/file-calls.ts";
import { checkFunction, checkInteger, errors } from "../node/shared/checks.ts";
import { calledBack, promised } from "./async.ts";
import { encodedName, entriesOf, optionsOf, pathOf, paths, shapes } from "./common.ts";
import type { Dirent } from "./stats.ts";

export function opendir(path: unknown, options?: unknown): Dir {
  return new Dir(pathOf(path), options);
}

export class Dir {
  readonly #path: string;
  readonly #entries: Iterator<Dirent, undefined>;
  #isClosed = false;

  constructor(path: string, given: unknown) {
    if (path === undefined) throw errors().missing("handle");
    const options = optionsOf(given);
    checkInteger(options.bufferSize ?? 32, "options.bufferSize", 1, 2 ** 32 - 1);
    const folders = [{ folder: path, entries: entriesOf(path, "opendir") }];
    this.#path = path;
    this.#entries = (function* walk(): Generator<Dirent, undefined> {
      for (const { folder, entries } of folders) {
        for (const { name, type } of entries) {
          if (options.recursive && type === DIRECTORY) {
            const inner = paths().join(folder, name);
            folders.push({ folder: inner, entries: entriesOf(inner, "opendir") });
          }
          yield shapes().direntFrom(encodedName(name, options), type, folder);
        }
      }
    })();
  }

  get path(): string {
    if (!(#path in this)) throw errors().wrongThis("Dir");
    return this.#path;
  }

  readSync(): Dirent | null {
    this.#checkOpen();
    return this.#entries.next().value ?? null;
  }

  closeSync(): void {
    this.#checkOpen();
    this.#isClosed = true;
  }

  read(callback?: unknown): unknown {
    return eitherForm(() => this.readSync(), callback);
  }

  close(callback?: unknown): unknown {
    return eitherForm(() => this.closeSync(), callback);
  }

  async *entries(): AsyncGenerator<Dirent> {
    try {
      for (let entry = await this.read(); entry; entry = await this.read()) yield entry as Dirent;
    } finally {
      await this.close();
    }
  }

  [Symbol.asyncIterator](): AsyncGenerator<Dirent> {
    return this.entries();
  }

  [Symbol.dispose](): void {
    this.#isClosed = true;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.#isClosed = true;
  }

  #checkOpen(): void {
    if (this.#isClosed) throw errors().coded(Error, "ERR_DIR_CLOSED", "Directory handle was closed");
  }
}

function eitherForm(work: () => unknown, callback: unknown): unknown {
  if (callback !== undefined) checkFunction(callback, "callback");
  return callback === undefined ? promised(work) : calledBack(work, callback);
}
