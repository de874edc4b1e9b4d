import { asBuffer } from "../protocol/bytes.ts";
import { type Body, newBody, viewOf } from "./body.ts";
import type { Inode } from "./inode.ts";
import type { View } from "./view.ts";

/** A file's bytes, wherever they are. Callers have asked the gate. What is read is valid until the next call. */

export function sizeOf({ tree }: View, file: Inode): number {
  if (!file.content) return tree.statsOf(file)?.size ?? 0;
  return file.content instanceof Uint8Array ? file.content.length : file.content.getSize();
}

export function readAll({ disk }: View, file: Inode, admit: (size: number) => void, isInput = true): Uint8Array {
  if (!file.content) return disk.read(file.origin as string, admit, isInput);
  const bytes = viewOf(file.content);
  admit(bytes.length);
  return bytes;
}

export function readPart(view: View, file: Inode, wanted: number, position: number): Uint8Array {
  const size = file.content ? sizeOf(view, file) : view.disk.record(file.origin as string).size;
  const length = Math.max(0, Math.min(wanted, size - position));
  view.quota.admitRead(length);
  if (file.content) return viewOf(file.content).subarray(position, position + length);
  return view.disk.readPart(file.origin as string, length, position);
}

export function writeAt(view: View, file: Inode, data: string | Uint8Array, position: number): number {
  if (data.length === 0) return 0;
  const body = ownBody(view, file, Infinity);
  const length = Buffer.byteLength(data);
  view.quota.holdBytes(Math.max(0, position + length - body.getSize()));
  // A first write takes its exact size. Later ones leave room, so that appending stays linear.
  if (position === 0 && body.getSize() === 0) body.setBuffer(asBuffer(data));
  else body.write(asBuffer(data), 0, length, position);
  return length;
}

export function resize(view: View, file: Inode, size: number): void {
  const body = ownBody(view, file, size);
  const growth = size - body.getSize();
  view.quota.holdBytes(growth);
  body.truncate(size);
  // memfs keeps the memory of a file that shrinks, which the quota has just given back.
  if (growth < 0 && body.buf.length > 2 * size) body.setBuffer(asBuffer(viewOf(body)));
}

/** Gives back a file's memory once no name and no descriptor leads to it. */
export function release(view: View, file: Inode): void {
  if (file.parent || file.descriptors > 0 || !file.content) return;
  if (!(file.content instanceof Uint8Array)) view.quota.holdBytes(-file.content.getSize());
  file.content = undefined;
}

/** Copy on write: the file's own bytes, about to change, of which at most the first `keep` are needed. */
function ownBody(view: View, file: Inode, keep: number): Body {
  if (file.parent) view.journal.touch(file.path, file);
  if (!file.content || file.content instanceof Uint8Array) file.content = newBody(keptBytes(view, file, keep));
  // New bytes never inherit setuid or setgid.
  file.mode = view.tree.modeOf(file) & 0o1777;
  file.known = undefined;
  file.modified();
  return file.content;
}

function keptBytes(view: View, file: Inode, keep: number): Uint8Array | undefined {
  if (keep === 0) return undefined;
  const origin = file.origin as string;
  const size = Math.min(keep, file.content ? sizeOf(view, file) : view.disk.seen(origin).size);
  view.quota.holdBytes(size);
  return file.content ? viewOf(file.content).subarray(0, size) : view.disk.readPart(origin, size, 0);
}
