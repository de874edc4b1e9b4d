import type { Node } from "@jsonjoy.com/fs-core/lib/Node.js";
import { asBuffer } from "../../util/bytes.ts";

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

/** The bytes in place. Valid until the next write, and not to leave the worker: see `unpooled`. */
export function viewOf(body: Body): Uint8Array {
  return body.buf.subarray(0, body.getSize());
}
