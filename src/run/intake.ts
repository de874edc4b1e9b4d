import { serialize } from "node:v8";
import type { Ledger } from "../ledger/index.ts";
import { noResults, type Results } from "../protocol/job.ts";
import { type Limits, MB } from "../protocol/limits.ts";
import { digestOf } from "../util/digest.ts";
import { UnsavedBodies } from "../workbench/unsaved-bodies.ts";
import { firstIssue, Page } from "./shapes.ts";

/** The most that the pages before a reply may hold of paths and digests. */
const MAX_LISTED_BYTES = 512 * MB;

/** Gathers the results of one attempt as its pages come. Their bodies go on to the store, so the host holds few. */
export class Intake {
  readonly bodies: UnsavedBodies;
  readonly #ledger: Ledger;
  readonly #results = noResults();
  readonly #sizes = new Map<string, number>();
  #writtenLeft: number;
  #listedLeft = MAX_LISTED_BYTES;
  /** The pages so far. It gives what is wrong with them, and rejects if the ledger cannot take them. */
  #taken: Promise<string | undefined> = Promise.resolve(undefined);

  constructor(ledger: Ledger, limits: Limits) {
    this.bodies = new UnsavedBodies(ledger);
    this.#ledger = ledger;
    this.#writtenLeft = limits.writeMb * MB;
  }

  /** The size of a body that the attempt sent. */
  sizeOf(digest: string): number | undefined {
    return this.#sizes.get(digest);
  }

  /** Says whether more pages are wanted. Throws at a page that no honest worker sends. */
  addAhead(untrustedPage: unknown): Promise<boolean> {
    const parsed = Page.safeParse(untrustedPage);
    if (!parsed.success) throw new TypeError(firstIssue(parsed.error));
    this.#listedLeft -= serialize({ ...parsed.data, bodies: [] }).length;
    if (this.#listedLeft < 0) throw new RangeError("too many results");
    return this.#add(parsed.data as Results).then(
      (fault) => fault === undefined,
      () => false,
    );
  }

  /** All the results but their bodies, or what is wrong with them. */
  async finish(lastPage: Results): Promise<Results | string> {
    return (await this.#add(lastPage)) ?? this.#results;
  }

  /** Lets go of the bodies that no workbench has taken. */
  drop(): void {
    // A page that comes later is not stored.
    this.#writtenLeft = -1;
    const release = (): void => this.bodies.release();
    this.#taken = this.#taken.then(release, release).then(() => "it has ended");
  }

  #add({ bodies, ...lists }: Results): Promise<string | undefined> {
    for (const key of ["changes", "scratch", "reads", "looks", "observed"] as const) {
      for (const item of lists[key]) (this.#results[key] as unknown[]).push(item);
    }
    if (bodies.length > 0) this.#taken = this.#keep(bodies, this.#taken);
    return this.#taken;
  }

  /** Starts to store a large page at once, so that it is written while the `earlier` ones are flushed. */
  async #keep(bodies: Uint8Array[], earlier: Promise<string | undefined>): Promise<string | undefined> {
    for (const { length } of bodies) this.#writtenLeft -= length;
    if (this.#writtenLeft < 0) return (await earlier) ?? "it holds more than the limit writeMb";
    const page = new UnsavedBodies(this.#ledger);
    for (const bytes of bodies) {
      const digest = digestOf(bytes);
      this.#sizes.set(digest, bytes.length);
      page.add(digest, bytes);
    }
    const both = [earlier, page.storeIfMany()] as const;
    // Wait for both even if one fails, so that `drop` can release all that was stored.
    await Promise.allSettled(both);
    this.bodies.take(page);
    const [fault] = await Promise.all(both);
    if (!fault) await this.bodies.storeIfMany();
    return fault;
  }
}
