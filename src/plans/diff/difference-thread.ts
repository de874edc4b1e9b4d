import { once } from "node:events";
import { StringDecoder } from "node:string_decoder";
import { Worker } from "node:worker_threads";
import { CHUNK_BYTES } from "../../ledger/bodies.ts";
import { pace } from "../../util/pace.ts";
import { packageFile } from "../../util/package.ts";
import { type Difference, exactDifference } from "./difference.ts";

/** What the host's own thread spends on one file. */
const ON_HOST = { bytes: 256 * 1024, timeMs: 20 };

/** Compares files, on a thread of its own where that would hold up the event loop. */
export class DifferenceThread {
  #worker: Worker | undefined;

  /** It takes over the memory behind `old` and `now`. */
  async compare(old: Uint8Array<ArrayBuffer>, now: Uint8Array<ArrayBuffer>, timeMs: number): Promise<Difference> {
    const isSmall = old.length + now.length <= ON_HOST.bytes;
    const quick = isSmall && exactDifference(old, now, Math.min(timeMs, ON_HOST.timeMs));
    if (quick) return quick;
    // The host's own flags, such as --input-type, may not suit a thread.
    this.#worker ??= new Worker(packageFile("dist/difference.js"), { execArgv: [] });
    this.#worker.postMessage([old, now, timeMs], [old.buffer, now.buffer]);
    const [found] = (await once(this.#worker, "message")) as [Omit<Difference, "body"> & { body: Uint8Array }];
    const decoder = new StringDecoder();
    let body = "";
    for (let at = 0; at < found.body.length; at += CHUNK_BYTES) {
      body += decoder.write(found.body.subarray(at, at + CHUNK_BYTES));
      await pace();
    }
    return { ...found, body };
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.#worker?.terminate();
  }
}
