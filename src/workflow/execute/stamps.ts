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

export class Stamps {
  readonly list: Stamp[] = [];

  add(event: string, rid?: string, meta?: Record<string, unknown>): void {
    const stamp = { event, ts: new Date().toISOString(), src: "runner:safeworld", rid, meta };
    const previous = this.list.at(-1)?.hash ?? "";
    this.list.push(Object.assign(stamp, { hash: hash("sha256", previous + JSON.stringify(stamp)) }));
  }
}
