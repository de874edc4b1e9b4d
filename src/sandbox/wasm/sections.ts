import { type Bounds, encodeNumber, Reader } from "./reader.ts";

export const SECTION = { custom: 0, type: 1, import: 2, table: 4, memory: 5, export: 7, start: 8, code: 10 } as const;
/** What a module imports or exports. */
export const KIND = { function: 0, table: 1, memory: 2, global: 3, tag: 4 } as const;
export const FUNCTION_TYPE = 0x60;

const HEADER_BYTES = 8;
/** The order in which sections must come. Custom ones may come anywhere, so ours go last. */
const ORDER = [1, 2, 3, 4, 5, 13, 6, 7, 8, 9, 12, 10, 11, 0];
const RECURSIVE_GROUP = 0x4e;
const SUBTYPES = [0x4f, 0x50];
const STRUCT_TYPE = 0x5f;

/** A valid module, taken apart. Each section is in pieces, so that a large one is copied only once. */
export class Sections {
  readonly #header: Uint8Array;
  #sections: [id: number, pieces: Uint8Array[]][] = [];

  constructor(binary: Uint8Array) {
    this.#header = binary.subarray(0, HEADER_BYTES);
    const reader = new Reader(binary.subarray(HEADER_BYTES));
    while (!reader.isDone) this.#sections.push([reader.byte(), [reader.sized()]]);
  }

  has(id: number): boolean {
    return this.#sections.some(([other]) => other === id);
  }

  /** Read a section before changing it. One that is absent reads as an empty list. */
  read(id: number): Reader {
    return new Reader(this.#sections.find(([other]) => other === id)?.[1][0] ?? Uint8Array.of(0));
  }

  remove(id: number): void {
    this.#sections = this.#sections.filter(([other]) => other !== id);
  }

  set(id: number, pieces: Uint8Array[]): void {
    if (id !== SECTION.custom) this.remove(id);
    this.#sections.push([id, pieces]);
  }

  append(id: number, entries: number[][]): void {
    const reader = this.read(id);
    const count = Uint8Array.from(encodeNumber(reader.number() + entries.length));
    this.set(id, [count, reader.bytes.subarray(reader.at), Uint8Array.from(entries.flat())]);
  }

  encode(): Uint8Array {
    const ordered = this.#sections.toSorted(([a], [b]) => ORDER.indexOf(a) - ORDER.indexOf(b));
    return Buffer.concat([this.#header, ...ordered.flatMap(([id, pieces]) => [Uint8Array.of(id), ...sized(pieces)])]);
  }

  countTypes(): number {
    const reader = this.read(SECTION.type);
    const groups = reader.vector(() => {
      if (reader.bytes[reader.at] !== RECURSIVE_GROUP) return [skipDefinition(reader)];
      reader.at++;
      return reader.vector(() => skipDefinition(reader));
    });
    return groups.flat().length;
  }

  imports(): { tables: number; memories: Bounds[] } {
    const reader = this.read(SECTION.import);
    const imports = { tables: 0, memories: [] as Bounds[] };
    reader.vector(() => {
      reader.sized();
      reader.sized();
      const kind = reader.byte();
      if (kind === KIND.memory) return imports.memories.push(reader.bounds());
      // A function's index, a tag's attribute and a global's type can all be passed over as a type.
      reader.type();
      if (kind === KIND.global || kind === KIND.tag) reader.number();
      if (kind !== KIND.table) return;
      reader.bounds();
      imports.tables++;
    });
    return imports;
  }
}

/** Puts their length before some bytes. */
export function sized(pieces: Uint8Array[]): Uint8Array[] {
  return [Uint8Array.from(encodeNumber(pieces.reduce((sum, { length }) => sum + length, 0))), ...pieces];
}

function skipDefinition(reader: Reader): void {
  const skipField = (): void => {
    reader.type();
    reader.byte();
  };
  const form = reader.byte();
  if (SUBTYPES.includes(form)) {
    reader.vector(() => reader.number());
    skipDefinition(reader);
  } else if (form === FUNCTION_TYPE) {
    reader.vector(() => reader.type());
    reader.vector(() => reader.type());
  } else if (form === STRUCT_TYPE) reader.vector(skipField);
  else skipField();
}
