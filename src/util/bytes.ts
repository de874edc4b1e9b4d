export function asBuffer(data: string | Uint8Array): Buffer {
  if (typeof data === "string") return Buffer.from(data);
  return Buffer.isBuffer(data) ? data : Buffer.from(data.buffer, data.byteOffset, data.byteLength);
}

/** A view crosses a boundary with all the memory behind it, and Node's pooled buffers hold other runs' bytes. */
export function unpooled(view: Uint8Array): Uint8Array {
  const isWhole = view.byteLength === view.buffer.byteLength;
  return isWhole ? new Uint8Array(view.buffer, 0, view.byteLength) : new Uint8Array(view);
}
