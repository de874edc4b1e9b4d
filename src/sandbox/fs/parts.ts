import type { Part } from "../../protocol/changes.ts";
import { MAX_BODY_BYTES } from "../../protocol/job.ts";
import { digestOf, newHash } from "../../util/digest.ts";
import { viewOf } from "./body.ts";
import type { Content, Inode } from "./inode.ts";

/** Describes a written file, and adds the bodies that the host lacks to `bodies`. */
export function describeContent(
  { shared, sharedSize, own, hash }: Content,
  known: Inode["known"],
  bodies: Map<string, Uint8Array>,
): { size: number; digest: string; parts: Part[] } {
  const parts = shared.map(({ digest, size, path }): Part => ({ digest, size, ...(path !== undefined && { path }) }));
  const added = own ? viewOf(own) : new Uint8Array();
  for (let at = 0; at < added.length; at += MAX_BODY_BYTES) {
    const body = added.subarray(at, at + MAX_BODY_BYTES);
    const digest = digestOf(body);
    bodies.set(digest, body);
    parts.push({ digest, size: body.length });
  }
  const only = sharedSize === 0 && parts.length === 1 ? parts[0] : known;
  const digest = only?.digest ?? (hash?.copy() ?? newHash()).update(added).digest("base64url");
  return { size: sharedSize + added.length, digest, parts };
}
