import { hash } from "node:crypto";

/** The `digest` of a file's bytes. */
export function digestOf(bytes: Uint8Array | string): string {
  return hash("sha256", bytes, "base64url");
}
