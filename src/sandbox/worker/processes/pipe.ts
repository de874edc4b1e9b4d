/** A writer is told to wait once this much is unread. */
const CAPACITY_BYTES = 256 * 1024;
const NOTHING = Buffer.alloc(0);

/** Bytes on their way from one process to another. A write is never cut short, so the run's memory is the bound. */
export class Pipe {
  /** Its reader will end a writer that leaves more than this unread. */
  readonly maxUnreadBytes: number;
  hasWriter = true;
  hasReader = true;
  /** Its reader waits for it, and nothing has come since. */
  isWanted = false;
  readonly #charge: (bytes: number) => void;
  #buffer = NOTHING;
  #start = 0;
  #end = 0;

  constructor(maxUnreadBytes: number, charge: (bytes: number) => void) {
    this.maxUnreadBytes = maxUnreadBytes;
    this.#charge = charge;
  }

  get size(): number {
    return this.#end - this.#start;
  }

  get isFull(): boolean {
    return this.size >= CAPACITY_BYTES;
  }

  /** Empty at the end, and null if there is nothing yet. */
  read(length: number): Uint8Array | null {
    this.isWanted = this.size === 0 && this.hasWriter;
    if (this.isWanted) return null;
    const taken = new Uint8Array(this.#buffer.subarray(this.#start, Math.min(this.#end, this.#start + length)));
    this.#start += taken.length;
    if (this.size === 0) this.#resize(0);
    return taken;
  }

  /** False if the pipe is closed. */
  write(data: string | Uint8Array): boolean {
    if (!this.hasReader || !this.hasWriter) return false;
    const bytes = typeof data === "string" ? Buffer.from(data) : data;
    if (this.#end + bytes.length > this.#buffer.length) this.#resize(Math.ceil(1.25 * this.size) + bytes.length);
    this.#buffer.set(bytes, this.#end);
    this.#end += bytes.length;
    this.isWanted &&= bytes.length === 0;
    return true;
  }

  closeReader(): void {
    this.hasReader = false;
    this.#start = this.#end;
    this.#resize(0);
  }

  #resize(length: number): void {
    this.#charge(length - this.#buffer.length);
    const buffer = length === 0 ? NOTHING : Buffer.allocUnsafeSlow(length);
    this.#end = this.#buffer.copy(buffer, 0, this.#start, this.#end);
    this.#start = 0;
    this.#buffer = buffer;
  }
}
