import type { Handle } from "../../../protocol/codec-calls.ts";
import { MB } from "../../../protocol/limits.ts";
import type { RunScope } from "../scope.ts";

interface Held {
  state: unknown;
  sizeBytes: number;
  release: (() => void) | undefined;
}

/** The hashes, decoders and compressors that one run has open. Together they may take as much memory as the run. */
export class Handles {
  readonly #scope: RunScope;
  readonly #open = new Map<Handle, Held>();
  #last = 0;
  #heldBytes = 0;

  constructor(scope: RunScope) {
    this.#scope = scope;
  }

  open(sizeBytes: number, state: object, release?: () => void): Handle {
    if (this.#last === 0) this.#scope.onEnd(() => this.#closeAll());
    const handle = ++this.#last;
    this.#open.set(handle, { state, sizeBytes: 0, release });
    this.resize(handle, sizeBytes);
    return handle;
  }

  resize(handle: Handle, sizeBytes: number): void {
    const held = this.#open.get(handle) as Held;
    this.#heldBytes += sizeBytes - held.sizeBytes;
    held.sizeBytes = sizeBytes;
    if (this.#heldBytes > this.#scope.job.limits.memoryMb * MB) {
      this.#scope.exceed("memoryMb", "The state of keys, and of unfinished hashes, decoders and zlib streams");
    }
  }

  /** The state behind a handle, which must be of one of these classes. */
  get<State>(untrusted: unknown, ...kinds: { prototype: State }[]): State {
    const state = this.#open.get(untrusted as Handle)?.state;
    if (!kinds.some((kind) => Object.prototype.isPrototypeOf.call(kind.prototype, state as object))) {
      throw new TypeError("The handle is closed, or of another kind.");
    }
    return state as State;
  }

  close(handle: Handle): void {
    const held = this.#open.get(handle);
    if (!held) return;
    this.#open.delete(handle);
    this.#heldBytes -= held.sizeBytes;
    held.release?.();
  }

  #closeAll(): void {
    for (const handle of this.#open.keys()) this.close(handle);
  }
}
