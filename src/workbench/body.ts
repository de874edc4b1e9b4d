import type { Node } from "@jsonjoy.com/fs-core/lib/Node.js";

/** The bytes of a file that this run wrote: one of memfs's inodes. See native-notes/memfs.md. */
export type Body = Node;

let MemfsNode: typeof Node | undefined;

export function newBody(bytes?: Uint8Array): Body {
  // Required here, so that a worker whose runs write nothing never evaluates it.
  MemfsNode ??= (require("@jsonjoy.com/fs-core/lib/Node.js") as { Node: typeof Node }).Node;
  const body = new MemfsNode(0, 0, 0, 0);
  if (bytes) body.setBuffer(asBuffer(bytes));
  return body;
}

export function asBuffer(data: string | Uint8Array): Buffer {
  if (typeof data === "string") return Buffer.from(data);
  return Buffer.isBuffer(data) ? data : Buffer.from(data.buffer, data.byteOffset, data.byteLength);
}

/** The bytes in place. Valid until the next write, and not to leave the worker: see `detach`. */
export function viewOf(content: Uint8Array | Body): Uint8Array {
  return content instanceof Uint8Array ? content : content.buf.subarray(0, content.getSize());
}

/** A view crosses a boundary with all the memory behind it, which may hold another run's bytes. */
export function detach(view: Uint8Array): Uint8Array {
  return view.byteLength === view.buffer.byteLength
    ? new Uint8Array(view.buffer, 0, view.byteLength)
    : new Uint8Array(view);
}
