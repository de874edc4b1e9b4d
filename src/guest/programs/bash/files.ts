import fs from "node:fs";
import path from "node:path";
import type { BufferEncoding, FileContent, FsStat, IFileSystem } from "just-bash/browser";

type Options = { encoding?: BufferEncoding | null } | BufferEncoding | undefined;

const NULL_DEVICE = "/dev/null";

function encodingOf(options: Options): BufferEncoding {
  return (typeof options === "string" ? options : options?.encoding) ?? "utf8";
}

function statOf(file: string, stat: (file: string) => fs.Stats): FsStat {
  if (file === NULL_DEVICE) {
    return { isFile: true, isDirectory: false, isSymbolicLink: false, mode: 0o666, size: 0, mtime: new Date(0) };
  }
  const stats = stat(file);
  const kind = { isFile: stats.isFile(), isDirectory: stats.isDirectory(), isSymbolicLink: stats.isSymbolicLink() };
  return { ...kind, mode: stats.mode & 0o7777, size: stats.size, mtime: stats.mtime, dev: stats.dev, ino: stats.ino };
}

function put(file: string, content: FileContent, options: Options, flag: "w" | "a"): void {
  if (file !== NULL_DEVICE) fs.writeFileSync(file, content, { encoding: encodingOf(options), flag });
}

/** The shell's files are the guest's own, so each of its calls passes the gate as a script's would. */
export const shellFiles: IFileSystem = {
  readFile: async (file, options) => (file === NULL_DEVICE ? "" : fs.readFileSync(file, encodingOf(options))),
  readFileBuffer: async (file) => (file === NULL_DEVICE ? new Uint8Array() : fs.readFileSync(file)),
  writeFile: async (file, content, options) => put(file, content, options, "w"),
  appendFile: async (file, content, options) => put(file, content, options, "a"),
  exists: async (file) => file === NULL_DEVICE || fs.existsSync(file),
  stat: async (file) => statOf(file, fs.statSync),
  lstat: async (file) => statOf(file, fs.lstatSync),
  mkdir: async (folder, options) => void fs.mkdirSync(folder, options),
  async createExclusive(file, { mode, directory }) {
    if (directory) fs.mkdirSync(file, { mode });
    else fs.writeFileSync(file, "", { mode, flag: "wx" });
  },
  readdir: async (folder) => fs.readdirSync(folder),
  readdirWithFileTypes: async (folder) =>
    fs.readdirSync(folder, { withFileTypes: true }).map((entry) => ({
      name: entry.name,
      isFile: entry.isFile(),
      isDirectory: entry.isDirectory(),
      isSymbolicLink: entry.isSymbolicLink(),
    })),
  async rm(file, { recursive = false, force = false } = {}) {
    // This is also how the shell's `rmdir` removes an empty folder.
    if (!recursive && fs.lstatSync(file, { throwIfNoEntry: false })?.isDirectory()) fs.rmdirSync(file);
    else fs.rmSync(file, { recursive, force });
  },
  cp: async (from, to, { recursive = false } = {}) => fs.cpSync(from, to, { recursive, verbatimSymlinks: true }),
  mv: async (from, to) => fs.renameSync(from, to),
  chmod: async (file, mode) => fs.chmodSync(file, mode),
  symlink: async (target, file) => fs.symlinkSync(target, file),
  link: async (existing, file) => fs.linkSync(existing, file),
  readlink: async (file) => fs.readlinkSync(file),
  realpath: async (file) => fs.realpathSync(file),
  utimes: async (file, atime, mtime) => fs.utimesSync(file, atime, mtime),
  resolvePath: (base, file) => path.resolve(base, file),
  getAllPaths: () => [],
};
