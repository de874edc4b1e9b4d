import { isUtf8 } from "node:buffer";
import fs from "node:fs";
import { posix } from "node:path";
import { BLOCK_DEVICE, CHARACTER_DEVICE, DIRECTORY, FIFO, FILE, SOCKET, SYMLINK } from "../../protocol/file-calls.ts";
import type { ErrnoCode } from "../../protocol/file-errors.ts";
import { Errno, fail } from "./errno.ts";
import type { DiskEntry, FileSource, SourceFile } from "./source.ts";

/** Whatever has taken a file's place since we looked, opening it neither follows it nor waits for it. */
const CAUTIOUSLY = fs.constants.O_RDONLY | fs.constants.O_NOFOLLOW | fs.constants.O_NONBLOCK | fs.constants.O_NOCTTY;
const PASSED_ON: ErrnoCode[] = ["EACCES", "ELOOP", "EMFILE", "ENAMETOOLONG", "ENOENT", "ENOTDIR", "EPERM"];
/** How long a folder that was found to be no link is taken to stay so. */
const TRUST_MS = 5;
const IF_THERE = { throwIfNoEntry: false };

/** A folder that this process can read. */
export class FolderSource implements FileSource {
  readonly root: string;
  readonly user = process.geteuid?.() ?? 0;
  readonly #trustedUntil = new Map<string, number>();

  constructor(root: string) {
    this.root = root;
  }

  stat(path: string): fs.Stats | undefined {
    return this.#at(path, (file) => fs.lstatSync(file, IF_THERE));
  }

  readlink(path: string): string {
    const target = this.#at(path, (file) => fs.readlinkSync(file, "buffer"));
    return isUtf8(target) ? target.toString() : fail("EILSEQ", `The target of the link '${path}' is not UTF-8.`);
  }

  list(path: string): DiskEntry[] {
    return this.#at(`${path}/`, (folder) => {
      const entries = fs.readdirSync(folder, { withFileTypes: true });
      if (!entries.some(({ name }) => name.includes("\ufffd"))) {
        return entries.map((entry) => ({ name: entry.name, type: typeOf(entry), isStray: false }));
      }
      return fs
        .readdirSync(folder, { withFileTypes: true, encoding: "buffer" })
        .map((entry) => ({ name: entry.name.toString(), type: typeOf(entry), isStray: !isUtf8(entry.name) }));
    });
  }

  open(path: string): SourceFile {
    return this.#at(path, openFile);
  }

  #at<Result>(path: string, use: (file: string) => Result): Result {
    return asErrno(() => {
      this.#confirmFolderOf(path);
      return use(`${this.root}/${path}`);
    });
  }

  /** `O_NOFOLLOW` covers only a path's last name, and another process may swap a folder for a link in mid-run. */
  #confirmFolderOf(path: string): void {
    const folder = path.slice(0, Math.max(0, path.lastIndexOf("/")));
    if (folder === "" || folder === ".") return;
    const now = Date.now();
    if (now < (this.#trustedUntil.get(folder) ?? 0)) return;
    const real = posix.join(this.root, folder);
    if (fs.realpathSync.native(real) !== real) fail("ENOENT");
    this.#trustedUntil.set(folder, now + TRUST_MS);
  }
}

/** Every look at the disk goes through here, because the system's own errors name the host's paths. */
function asErrno<Result>(look: () => Result): Result {
  try {
    return look();
  } catch (thrown) {
    const { code, syscall } = thrown as NodeJS.ErrnoException;
    if (syscall === undefined && code !== "ERR_ACCESS_DENIED") throw thrown;
    throw new Errno(PASSED_ON.find((passed) => passed === code) ?? "EIO");
  }
}

function openFile(file: string): SourceFile {
  const fd = fs.openSync(file, CAUTIOUSLY);
  try {
    const stats = fs.fstatSync(fd);
    return stats.isFile() ? new DiskFile(fd, stats) : fail("ENXIO");
  } catch (thrown) {
    fs.closeSync(fd);
    throw thrown;
  }
}

/** A class, because V8 is slow to make an object literal with a symbol for a key, and a run opens thousands. */
class DiskFile implements SourceFile {
  readonly stats: fs.Stats;
  readonly #fd: number;

  constructor(fd: number, stats: fs.Stats) {
    this.stats = stats;
    this.#fd = fd;
  }

  fill(into: Buffer, position: number): Buffer {
    for (let filled = 0; filled < into.length; ) {
      const count = asErrno(() => fs.readSync(this.#fd, into, filled, into.length - filled, position + filled));
      if (count === 0) return into.subarray(0, filled);
      filled += count;
    }
    return into;
  }

  [Symbol.dispose](): void {
    fs.closeSync(this.#fd);
  }
}

export function typeOf(entry: fs.Dirent<string | Buffer>): number {
  if (entry.isFile()) return FILE;
  if (entry.isDirectory()) return DIRECTORY;
  if (entry.isSymbolicLink()) return SYMLINK;
  if (entry.isFIFO()) return FIFO;
  if (entry.isSocket()) return SOCKET;
  return entry.isBlockDevice() ? BLOCK_DEVICE : CHARACTER_DEVICE;
}
