import { MB } from "../../protocol/limits.ts";
import { asBuffer } from "../../util/bytes.ts";
import { type Body, newBody, viewOf } from "./body.ts";
import type { Content, Inode } from "./inode.ts";
import { hashPieces, readPieces, sizeOfPieces, startOf } from "./pieces.ts";
import type { View } from "./view.ts";

/** A file's bytes, wherever they are. Callers have asked the gate. What is read is valid until the next call. */

/** A copy up to this size takes the bytes themselves, so that it outlasts a change to its source. */
const SMALL_FILE_BYTES = MB;
/** Each run that appends adds a piece. When this many small ones end a file, they become one. */
const SMALL_PIECES = { count: 32, bytes: MB / 4 };
const MAX_BYTES_PER_UNIT = 3;

const encoded = Buffer.allocUnsafeSlow(MB / 4);

export const EMPTY: Content = { shared: [], sharedSize: 0 };

export function sizeOf({ tree }: View, file: Inode): number {
  if (!file.content) return tree.statsOf(file)?.size ?? 0;
  return file.content.sharedSize + (file.content.own?.getSize() ?? 0);
}

export function readAll(view: View, file: Inode, admit: (size: number) => void, isInput = true): Uint8Array {
  const counting = (size: number): void => {
    admit(size);
    view.quota.traffic.readBytes += size;
  };
  if (file.mount) return file.mount.read(file, counting);
  if (!file.content) return view.disk.read(file.origin as string, counting, isInput);
  const size = sizeOf(view, file);
  counting(size);
  if (isInput) recordOrigin(view, file);
  return readRange(view, file.content, 0, size);
}

export function readPart(view: View, file: Inode, wanted: number, position: number): Uint8Array {
  const size = file.content || file.mount ? sizeOf(view, file) : view.disk.record(file.origin as string).size;
  const length = Math.max(0, Math.min(wanted, size - position));
  view.quota.admitRead(length);
  view.quota.traffic.readBytes += length;
  if (file.mount) return file.mount.readPart(file, length, position);
  if (!file.content) return view.disk.readPart(file.origin as string, length, position);
  recordOrigin(view, file);
  return readRange(view, file.content, position, position + length);
}

export function writeAt(view: View, file: Inode, data: string | Uint8Array, position: number): number {
  if (data.length === 0) return 0;
  const content = toChange(view, file);
  const keptShared = position < content.sharedSize ? 0 : withoutSmallEnd(content);
  const { own, sharedSize } = take(view, file, content, keptShared, Infinity);
  const given = encodedIfShort(data);
  const length = Buffer.byteLength(given);
  const at = position - sharedSize;
  view.quota.holdBytes(Math.max(0, at + length - own.getSize()));
  view.quota.traffic.writtenBytes += length;
  const bytes = asBuffer(given);
  // A first write takes its exact size. Later ones leave room, so that appending stays linear.
  if (at === 0 && own.getSize() === 0) own.setBuffer(bytes);
  else own.write(bytes, 0, length, at);
  return length;
}

/** To encode ASCII takes a tenth of the time of counting its bytes. A long text must be counted before it takes memory. */
function encodedIfShort(data: string | Uint8Array): string | Uint8Array {
  const fits = typeof data === "string" && data.length * MAX_BYTES_PER_UNIT <= encoded.length;
  return fits ? encoded.subarray(0, encoded.write(data)) : data;
}

export function resize(view: View, file: Inode, size: number): void {
  const content = toChange(view, file, size === 0);
  const keptShared = size < content.sharedSize && size <= SMALL_FILE_BYTES ? 0 : Math.min(size, content.sharedSize);
  const { own, sharedSize } = take(view, file, content, keptShared, size);
  const growth = size - sharedSize - own.getSize();
  view.quota.holdBytes(growth);
  own.truncate(size - sharedSize);
  // memfs keeps the memory of a file that shrinks, which the quota has just given back.
  if (growth < 0 && own.buf.length > 2 * own.getSize()) own.setBuffer(asBuffer(viewOf(own)));
}

/** Gives the empty file `copy` the bytes of `source`. Of a large one it holds only what this run wrote. */
export function copyContent(view: View, source: Inode, copy: Inode): void {
  if (source.isFixed || sizeOf(view, source) <= SMALL_FILE_BYTES) {
    writeAt(view, copy, readAll(view, source, view.quota.admitWrite), 0);
    return;
  }
  if (source.content) recordOrigin(view, source);
  const known = source.content ? source.known : view.disk.record(source.origin as string);
  const content = source.content ?? onDisk(view, source);
  view.quota.shareBytes(content.sharedSize);
  view.quota.holdBytes(content.own?.getSize() ?? 0);
  view.quota.traffic.writtenBytes += content.own?.getSize() ?? 0;
  copy.content = { ...content, own: content.own && newBody(viewOf(content.own)) };
  copy.known = known;
}

/** Makes a file hold all its bytes itself. Nothing that a guest can see of it changes. */
export function unshare(view: View, file: Inode): void {
  const content = toChange(view, file);
  const { mode, mtimeMs, ctimeMs, timeIsSet } = file;
  take(view, file, content, 0, Infinity);
  Object.assign(file, { mode, mtimeMs, ctimeMs, timeIsSet });
}

/** Gives back a file's memory once no name and no descriptor leads to it. */
export function release(view: View, file: Inode): void {
  if (file.parent || file.descriptors > 0 || !file.content) return;
  view.quota.holdBytes(-(file.content.own?.getSize() ?? 0));
  file.content = undefined;
}

/** To read a changed file is to read the disk's file that it once was. A rejection goes by what was read. */
function recordOrigin({ disk, journal }: View, { formerPath: path }: Inode): void {
  const before = path === undefined ? undefined : journal.before(path);
  if (path !== undefined && before?.type === "file") disk.record(path, before);
}

function readRange({ disk }: View, { shared, sharedSize, own }: Content, from: number, to: number): Uint8Array {
  const end = own ? viewOf(own).subarray(Math.max(0, from - sharedSize), Math.max(0, to - sharedSize)) : undefined;
  if (from >= Math.min(to, sharedSize)) return end ?? new Uint8Array();
  let joined: Buffer | undefined;
  let filled = 0;
  for (const bytes of readPieces(disk, shared, from, to)) {
    if (bytes.length === to - from) return bytes;
    joined ??= Buffer.alloc(to - from);
    joined.set(bytes, filled);
    filled += bytes.length;
  }
  if (end) joined?.set(end, filled);
  return joined as Buffer;
}

function onDisk({ disk }: View, { origin }: Inode): Content {
  const { digest, size } = disk.seen(origin as string);
  return size === 0 ? EMPTY : { shared: [{ path: origin, digest, size }], sharedSize: size };
}

/** The content of a file that is about to change. */
function toChange(view: View, file: Inode, isEmptied = false): Content {
  if (file.parent) view.journal.touch(file.path, file);
  return file.content ?? (isEmptied ? EMPTY : onDisk(view, file));
}

/** The size of the shared bytes, less a long row of small pieces at their end. */
function withoutSmallEnd({ shared, sharedSize, own }: Content): number {
  if (own || shared.length < SMALL_PIECES.count) return sharedSize;
  const start = shared.findLastIndex(({ size, path }) => size >= SMALL_PIECES.bytes || path !== undefined) + 1;
  return shared.length - start < SMALL_PIECES.count ? sharedSize : sizeOfPieces(shared.slice(0, start));
}

/** Copy on write: the first `sharedSize` bytes stay shared, and those from there up to `size` become the file's own. */
function take(view: View, file: Inode, content: Content, sharedSize: number, size: number): Content & { own: Body } {
  let { own, shared, hash } = content;
  if (!own || sharedSize < content.sharedSize) {
    const held = own?.getSize() ?? 0;
    const end = Math.min(size, content.sharedSize + held);
    shared = startOf(shared, sharedSize);
    view.quota.admitWrite(end - sharedSize - held);
    // Hashed now, and not when the run has ended, so that the time counts against its deadline.
    hash = sharedSize > 0 ? hashPieces(view.disk, shared) : undefined;
    own = newBody(end > sharedSize ? readRange(view, content, sharedSize, end) : undefined);
    view.quota.holdBytes(own.getSize() - held);
  }
  const taken = { shared, sharedSize, own, hash };
  file.content = taken;
  // New bytes never inherit setuid or setgid.
  file.mode = view.tree.modeOf(file) & 0o1777;
  file.known = undefined;
  file.modified();
  return taken;
}
