import { type FileCalls, type FileOperations, O_RDONLY } from "../../protocol/file-calls.ts";
import { asBuffer, unpooled } from "../../util/bytes.ts";
import { copyFile, type Descriptors, OpenFile, peekText } from "./descriptors.ts";
import { Errno, fail, quietly } from "./errno.ts";
import { guestPath, type Inode } from "./inode.ts";
import { access, allows, chmod, peekNames, readdir, readlink, stat, utimes } from "./metadata.ts";
import { mkdir, removeTree, rename, rmdir, symlink, unlink } from "./names.ts";
import type { View } from "./view.ts";

/** The range of a `Date`. */
const MAX_TIME_MS = 8.64e15;

type Unchecked = { [Name in keyof FileOperations]: (...untrusted: unknown[]) => ReturnType<FileOperations[Name]> };

/** The `fs` service. Its arguments come from a hostile guest, so none is used before it is checked. */
export function fileCalls(view: View, descriptors: Descriptors): FileCalls {
  const held = (fd: unknown): OpenFile => descriptors.get(integer(fd));
  const opened = (target: unknown, flags: number, mode: number): OpenFile =>
    typeof target === "number" ? held(target) : new OpenFile(view, path(target), flags, mode);
  const toChange = (target: unknown, follow: boolean): Inode => {
    if (typeof target !== "number") return view.paths.find(path(target), follow, "fs.write");
    view.guard.ask("fs.write", held(target).inode.path);
    return held(target).inode;
  };
  const toVacate = (untrusted: unknown): string => {
    const checked = path(untrusted);
    descriptors.resumeUnder(checked);
    return checked;
  };

  return returningErrnos({
    stat(target, follow, shown) {
      const inode =
        typeof target === "number" ? held(target).inode : view.paths.find(path(target), !!follow, "fs.list");
      const fields = stat(view, inode);
      if (shown) view.looks.statted(inode);
      return fields;
    },
    allows: (action, at) => quietly(() => allows(view, action === "fs.list" ? action : "fs.read", path(at))) ?? false,
    access: (at, mode) => access(view, path(at), integer(mode) & 7),
    readdir: (at) => readdir(view, path(at)),
    peekNames: (at) => peekNames(view, path(at)),
    readlink: (at) => readlink(view, path(at)),
    realpath: (at) => guestPath(view.paths.find(path(at), true, "fs.list").path),
    space: () => view.quota.space(),

    readFile(target, asText) {
      const bytes = opened(target, O_RDONLY, 0).readRest();
      return asText ? asBuffer(bytes).toString() : unpooled(bytes);
    },
    readLatin1: (at, maxBytes) =>
      asBuffer(opened(path(at), O_RDONLY, 0).readRest(integer(maxBytes))).toString("latin1"),
    readNextLatin1: (fd, length) => asBuffer(held(fd).read(integer(length), -1)).toString("latin1"),
    peekText: (at, maxBytes) => peekText(view, path(at), integer(maxBytes), false),
    writeFile(target, untrustedData, flags, mode) {
      const checked = data(untrustedData);
      opened(target, integer(flags), integer(mode)).write(checked, -1);
    },
    copyFile: (from, to, exclusive) => copyFile(view, path(from), path(to), !!exclusive),
    open: (at, flags, mode) => descriptors.open(path(at), integer(flags), integer(mode)),
    duplicate: (fd) => descriptors.duplicate(integer(fd)),
    pathOf: (fd) => (held(fd).inode.parent ? guestPath(held(fd).inode.path) : undefined),
    rewind: (fd, length) => held(fd).rewind(integer(length)),
    close: (fd) => descriptors.close(integer(fd)),
    read: (fd, length, position) => unpooled(held(fd).read(integer(length), integer(position, -1))),
    write: (fd, bytes, position) => held(fd).write(data(bytes), integer(position, -1)),
    truncate: (fd, size) => held(fd).truncate(integer(size)),
    chmod: (target, mode) => chmod(view, toChange(target, true), integer(mode)),
    utimes: (target, atimeMs, mtimeMs, follow) =>
      utimes(view, toChange(target, !!follow), time(atimeMs), time(mtimeMs)),

    mkdir: (at, mode, mayExist) => mkdir(view, path(at), integer(mode), !!mayExist),
    symlink: (target, at) => symlink(view, text(target), path(at)),
    rename: (from, to) => rename(view, toVacate(from), toVacate(to)),
    unlink: (at) => unlink(view, toVacate(at)),
    rmdir: (at) => rmdir(view, toVacate(at)),
    removeTree: (at) => removeTree(view, toVacate(at)),
  });
}

function returningErrnos(operations: Unchecked): FileCalls {
  const calls: Record<string, unknown> = {};
  for (const [name, operation] of Object.entries(operations)) {
    calls[name] = (a: unknown, b: unknown, c: unknown, d: unknown): unknown => {
      try {
        return operation(a, b, c, d);
      } catch (thrown) {
        if (thrown instanceof Errno) return { ...thrown };
        throw thrown;
      }
    };
  }
  return calls as FileCalls;
}

/** A lone surrogate reaches the disk as U+FFFD, so it must be the same name here. */
function text(untrusted: unknown): string {
  return typeof untrusted === "string" && !untrusted.includes("\0") ? untrusted.toWellFormed() : fail("EINVAL");
}

export function path(untrusted: unknown): string {
  const checked = text(untrusted);
  return checked.startsWith("/") ? checked : fail("ENOENT");
}

function integer(untrusted: unknown, least = 0): number {
  return Number.isSafeInteger(untrusted) && (untrusted as number) >= least ? (untrusted as number) : fail("EINVAL");
}

function time(untrusted: unknown): number {
  return typeof untrusted === "number" && Math.abs(untrusted) <= MAX_TIME_MS ? untrusted : fail("EINVAL");
}

function data(untrusted: unknown): string | Uint8Array {
  return typeof untrusted === "string" || untrusted instanceof Uint8Array ? untrusted : fail("EINVAL");
}
