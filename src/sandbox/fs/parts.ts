import type { Part } from "../../protocol/changes.ts";
import { MAX_BODY_BYTES } from "../../protocol/job.ts";
import { digestOf, newHash } from "../../util/digest.ts";
import { viewOf } from "./body.ts";
import type { Content, Inode } from "./inode.ts";

export type HashedBody = [digest: string, bytes: Uint8Array];

interface Description {
  size: number;
  digest: string;
  parts: Part[];
}

const handedOver = new WeakMap<Content, Description>();

/** Describes a written file, and adds the bodies that the host lacks to `bodies`. */
export function describeContent(content: Content, known: Inode["known"], bodies: Map<string, Uint8Array>): Description {
  const description = handedOver.get(content);
  if (description) return description;
  for (const steps = hashBodies(content, known); ; ) {
    const { done, value } = steps.next();
    if (done) return value;
    bodies.set(...value);
  }
}

/** A written file's bodies, for a caller that sends them itself. Once it has taken all, `describeContent` adds none. */
export function* handOver(content: Content, known: Inode["known"]): Generator<HashedBody> {
  handedOver.set(content, yield* hashBodies(content, known));
}

function* hashBodies(
  { shared, sharedSize, own, hash }: Content,
  known: Inode["known"],
): Generator<HashedBody, Description> {
  const parts = shared.map(({ digest, size, path }): Part => ({ digest, size, ...(path !== undefined && { path }) }));
  const added = own ? viewOf(own) : new Uint8Array();
  const isOneBody = sharedSize === 0 && added.length > 0 && added.length <= MAX_BODY_BYTES;
  const whole = isOneBody || known ? undefined : (hash?.copy() ?? newHash());
  for (let at = 0; at < added.length; at += MAX_BODY_BYTES) {
    const body = added.subarray(at, at + MAX_BODY_BYTES);
    const digest = digestOf(body);
    parts.push({ digest, size: body.length });
    yield [digest, body];
    whole?.update(body);
  }
  const digest = whole?.digest("base64url") ?? (known ?? (parts[0] as Part)).digest;
  return { size: sharedSize + added.length, digest, parts };
}
