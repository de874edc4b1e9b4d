import type { Stats } from "node:fs";
import type { Volume } from "memfs";
import { inSeconds } from "./times.ts";
import type { FileSystem } from "./types.ts";

const UMASK = 0o022;
/** memfs truncates a time to a whole millisecond, and seconds do not multiply back exactly. */
const rounding = (ms: number): string => inSeconds(ms + Math.sign(ms) / 2);

/** A volume, with Linux's behaviour wherever a commit depends on it. native-notes/memfs.md lists the differences. */
export function likeLinux(volume: Volume): FileSystem {
  const setTimes = (path: string, atime: Date, seconds: string): void =>
    volume.lutimesSync(path, atime, rounding(+seconds * 1000));
  const keepingTimes = (path: string, change: (stats: Stats) => void): void => {
    const stats = volume.lstatSync(path) as Stats;
    change(stats);
    setTimes(path, stats.atime, inSeconds(stats.mtimeMs));
  };
  const corrected = (stats: Stats | undefined, path?: string): Stats | undefined => {
    if (!stats) return undefined;
    if (path && stats.isSymbolicLink()) {
      stats.mode |= 0o777;
      stats.size = Buffer.byteLength(volume.readlinkSync(path));
    }
    stats.blocks = Math.ceil(stats.size / 512);
    return stats;
  };
  const ftruncateSync = (fd: number, size: number): void => {
    const { node } = volume._core.getFileByFdOrThrow(fd, "ftruncate");
    volume.ftruncateSync(fd, size);
    if (size < node.buf.length / 2) node.setBuffer(node.buf.subarray(0, size));
  };
  const corrections = {
    lstatSync: (path: string, options: { throwIfNoEntry: false }) =>
      corrected(volume.lstatSync(path, options) as Stats | undefined, path),
    fstatSync: (fd: number) => corrected(volume.fstatSync(fd) as Stats),
    openSync: (path: string, flags: number, mode: number) => volume.openSync(path, flags, mode & ~UMASK),
    mkdirSync: (path: string, mode: number) => volume.mkdirSync(path, mode & ~UMASK),
    lutimesSync: setTimes,
    futimesSync: (fd: number, atime: Date, seconds: string) => volume.futimesSync(fd, atime, rounding(+seconds * 1000)),
    chmodSync: (path: string, mode: number) => keepingTimes(path, () => volume.chmodSync(path, mode)),
    lchownSync: (path: string, uid: number, gid: number) =>
      keepingTimes(path, (old) => volume.lchownSync(path, uid < 0 ? old.uid : uid, gid < 0 ? old.gid : gid)),
    fchmodSync(fd: number, mode: number) {
      const { atime, mtime } = volume.fstatSync(fd);
      volume.fchmodSync(fd, mode);
      volume.futimesSync(fd, atime, rounding(+mtime));
    },
    /** A commit renames only files and links. */
    renameSync(from: string, to: string) {
      volume.lstatSync(from);
      if (volume.lstatSync(to, { throwIfNoEntry: false })) volume.unlinkSync(to);
      volume.linkSync(from, to);
      volume.unlinkSync(from);
    },
    rmdirSync(path: string) {
      const node = volume._core.getLinkOrThrow(path, "rmdir").getNode();
      volume.rmdirSync(path);
      volume._core.deleteNode(node);
    },
    ftruncateSync,
    ftruncate: (fd: number, size: number, done: (error?: unknown) => void) =>
      void Promise.try(ftruncateSync, fd, size).then(() => done(), done),
  };
  const { accessSync, closeSync, linkSync, readSync, readdirSync, readlinkSync, symlinkSync } = volume;
  const { unlinkSync, writeSync, fsync, unlink, write } = volume;
  return {
    ...{ accessSync, closeSync, linkSync, readSync, readdirSync, readlinkSync, symlinkSync },
    ...{ unlinkSync, writeSync, fsync, unlink, write },
    ...corrections,
  } satisfies Record<keyof FileSystem, unknown> as unknown as FileSystem;
}
