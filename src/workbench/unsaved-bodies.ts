import { CHUNK_BYTES } from "../ledger/bodies.ts";
import type { Ledger } from "../ledger/index.ts";

const MAX_IN_MEMORY = { bytes: CHUNK_BYTES, bodies: 1_000 };

/**
 * Bodies that no plan holds yet. A few wait in memory, and go to the ledger in their plan's own transaction. More are
 * stored at once, under leases.
 */
export class UnsavedBodies {
  readonly #ledger: Ledger;
  readonly #inMemory = new Map<string, Uint8Array>();
  #size = 0;
  #leases: string[] = [];

  constructor(ledger: Ledger) {
    this.#ledger = ledger;
  }

  get isEmpty(): boolean {
    return this.#inMemory.size === 0 && this.#leases.length === 0;
  }

  /** The caller has checked the digest. */
  add(digest: string, bytes: Uint8Array): void {
    if (!this.#inMemory.has(digest)) this.#size += bytes.length;
    this.#inMemory.set(digest, bytes);
  }

  addAll(bodies: ReadonlyMap<string, Uint8Array>): void {
    for (const [digest, bytes] of bodies) this.add(digest, bytes);
  }

  /** Holds these stored bodies in place of all that it had. */
  holdOnly(digests: string[]): void {
    this.release();
    if (digests.length === 0) return;
    const lease = this.#ledger.leases.take();
    this.#leases.push(lease);
    this.#ledger.bodies.hold(lease, digests);
  }

  /** Moves all that `other` has to this. */
  take(other: UnsavedBodies): void {
    this.addAll(other.#inMemory);
    this.#leases.push(...other.#leases.splice(0));
    other.release();
  }

  inMemory(digest: string): Uint8Array | undefined {
    return this.#inMemory.get(digest);
  }

  /** Like `read`, it also finds what the store has. */
  has(digest: string): boolean {
    return this.#inMemory.has(digest) || this.#ledger.bodies.has(digest);
  }

  read(digest: string): Iterable<Uint8Array> {
    const bytes = this.#inMemory.get(digest);
    return bytes ? [bytes] : this.#ledger.bodies.read(digest);
  }

  async storeIfMany(): Promise<void> {
    if (this.#size <= MAX_IN_MEMORY.bytes && this.#inMemory.size <= MAX_IN_MEMORY.bodies) return;
    const sources = Array.from(this.#inMemory, ([digest, bytes]) => ({
      digest,
      size: bytes.length,
      chunks: () => [bytes],
      isChecked: true as const,
    }));
    const { leases, bodies } = this.#ledger;
    const lease = leases.take();
    try {
      await bodies.keep(lease, sources);
    } finally {
      // Only now, since a plan that was published meanwhile has released what came before.
      this.#leases.push(lease);
    }
    for (const { digest, size } of sources) if (this.#inMemory.delete(digest)) this.#size -= size;
  }

  release(): void {
    this.#inMemory.clear();
    this.#size = 0;
    if (this.#leases.length > 0) this.#ledger.leases.endSoon(this.#leases.splice(0));
  }
}
