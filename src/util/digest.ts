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
