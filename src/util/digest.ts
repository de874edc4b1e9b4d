import type { Hash } from "node:crypto";

let loaded: typeof import("node:crypto") | undefined;

/** Loaded on first use, so that neither a command nor a worker waits for it as it starts. */
function crypto(): NonNullable<typeof loaded> {
  loaded ??= process.getBuiltinModule("node:crypto");
  return loaded;
}

/** The `digest` of a file's bytes. */
export function digestOf(bytes: Uint8Array | string): string {
  return crypto().hash("sha256", bytes, "base64url");
}

/** For the `digest` of bytes that come in pieces. */
export function newHash(): Hash {
  return crypto().createHash("sha256");
}

/** Git's name for a file's bytes. */
export function blobId(bytes: Uint8Array): string {
  const header = Buffer.from(`blob ${bytes.length}\0`);
  // Thousands of `Hash` objects make for long pauses of the garbage collector, so a small file is copied instead.
  if (bytes.length <= 65_536) return crypto().hash("sha1", Buffer.concat([header, bytes]));
  return crypto().createHash("sha1").update(header).update(bytes).digest("hex");
}
