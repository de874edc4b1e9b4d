import { hash } from "node:crypto";

/** One event of a run. */
export interface Stamp {
  event: string;
  ts: string;
  src: string;
  rid?: string;
  meta?: Record<string, unknown>;
  /** SHA-256, in hex, of the hash before it and then of this stamp's other fields as JSON. */
  hash: string;
}

export type StampEvent = Pick<Stamp, "event" | "rid" | "meta">;

export function chained({ event, rid, meta }: StampEvent, previous: Stamp | undefined): Stamp {
  const stamp = { event, ts: new Date().toISOString(), src: "runner:safeworld", rid, meta };
  return Object.assign(stamp, { hash: hash("sha256", (previous?.hash ?? "") + JSON.stringify(stamp)) });
}
