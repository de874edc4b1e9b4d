const REFERENCE_TYPES = [0x63, 0x64];
const HAS_MAXIMUM = 1;
const IS_64_BIT = 4;

/** The size of a memory in pages, or of a table in entries. */
export interface Bounds {
  initial: number;
  maximum: number | undefined;
  is64: boolean;
}

/** Reads the values of WebAssembly's binary format, from a module that V8 has found valid. */
export class Reader {
  readonly bytes: Uint8Array;
  at = 0;

  constructor(bytes: Uint8Array) {
    this.bytes = bytes;
  }

  get isDone(): boolean {
    return this.at >= this.bytes.length;
  }

  byte(): number {
    return this.bytes[this.at++] ?? malformed();
  }

  /** LEB128. It also passes over a signed number. */
  number(): number {
    let value = 0;
    for (let scale = 1; ; scale *= 128) {
      const byte = this.byte();
      value += (byte & 127) * scale;
      if (byte < 128) return value;
    }
  }

  /** Bytes that follow their length. */
  sized(): Uint8Array {
    const length = this.number();
    this.at += length;
    return this.bytes.subarray(this.at - length, this.at);
  }

  vector<Item>(read: () => Item): Item[] {
    const items: Item[] = [];
    for (let left = this.number(); left > 0; left--) items.push(read());
    return items;
  }

  /** The type of a value, or of a block. */
  type(): void {
    if (REFERENCE_TYPES.includes(this.bytes[this.at] as number)) this.at++;
    this.number();
  }

  bounds(): Bounds {
    const flags = this.byte();
    const initial = this.number();
    return { initial, maximum: flags & HAS_MAXIMUM ? this.number() : undefined, is64: (flags & IS_64_BIT) !== 0 };
  }
}

export function malformed(): never {
  throw new RangeError("The module uses a feature of WebAssembly that the sandbox does not know.");
}

/** LEB128. With a last byte under 64, it reads the same as a signed number. */
export function encodeNumber(value: number): number[] {
  return value < 64 ? [value] : [128 | (value & 127), ...encodeNumber(value >>> 7)];
}
