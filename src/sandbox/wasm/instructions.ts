import { malformed, type Reader } from "./reader.ts";

export const MEMORY_GROW = 0x40;

type Skip = (reader: Reader) => void;
/** From the first opcode to the last, what follows each. */
type Range = [first: number, last: number, ...immediates: Skip[]];

const number: Skip = (reader) => reader.number();
const type: Skip = (reader) => reader.type();
const bytes =
  (count: number): Skip =>
  (reader) => {
    reader.at += count;
  };
const vector =
  (item: Skip): Skip =>
  (reader) =>
    reader.vector(() => item(reader));
/** An alignment, which says whether a memory's index follows, and an offset. */
const address: Skip = (reader) => {
  if (reader.number() & 64) reader.number();
  reader.number();
};
/** The first two kinds name a tag before their label. */
const handler: Skip = (reader) => {
  if (reader.byte() < 2) reader.number();
  reader.number();
};
const prefixed = (...ranges: Range[]): Skip => {
  const table = tableOf(ranges);
  return (reader) => skipImmediates(reader, table[reader.number()]);
};

/** A later range overrides an earlier one. */
function tableOf(ranges: Range[]): Skip[][] {
  const table: Skip[][] = [];
  for (const [first, last, ...immediates] of ranges) {
    for (let opcode = first; opcode <= last; opcode++) table[opcode] = immediates;
  }
  return table;
}

const AGGREGATES = prefixed(
  [0x00, 0x17, number],
  [0x02, 0x05, number, number],
  [0x08, 0x0a, number, number],
  [0x0f, 0x0f],
  [0x11, 0x13, number, number],
  [0x18, 0x19, bytes(1), number, number, number],
  [0x1a, 0x1e],
);
const BULK = prefixed(
  [0x00, 0x07],
  [0x08, 0x11, number],
  ...[0x08, 0x0a, 0x0c, 0x0e].map((opcode): Range => [opcode, opcode, number, number]),
);
const VECTORS = prefixed(
  [0x00, 0x113],
  [0x00, 0x0b, address],
  [0x0c, 0x0d, bytes(16)],
  [0x15, 0x22, bytes(1)],
  [0x54, 0x5b, address, bytes(1)],
  [0x5c, 0x5d, address],
);
const ATOMICS = prefixed([0x00, 0x4e, address], [0x03, 0x03, bytes(1)]);

/** WebAssembly 3.0, with threads and the first form of exceptions. */
const INSTRUCTIONS = tableOf([
  [0x00, 0xc4],
  [0x02, 0x04, type],
  [0x06, 0x06, type],
  [0x07, 0x09, number],
  [0x0c, 0x0d, number],
  [0x0e, 0x0e, vector(number), number],
  [0x10, 0x15, number],
  [0x11, 0x11, number, number],
  [0x13, 0x13, number, number],
  [0x18, 0x18, number],
  [0x1c, 0x1c, vector(type)],
  [0x1f, 0x1f, type, vector(handler)],
  [0x20, 0x26, number],
  [0x28, 0x3e, address],
  [0x3f, 0x42, number],
  [0x43, 0x43, bytes(4)],
  [0x44, 0x44, bytes(8)],
  [0xd0, 0xd6, number],
  [0xd1, 0xd1],
  [0xd3, 0xd4],
  [0xfb, 0xfb, AGGREGATES],
  [0xfc, 0xfc, BULK],
  [0xfd, 0xfd, VECTORS],
  [0xfe, 0xfe, ATOMICS],
]);

function skipImmediates(reader: Reader, immediates: Skip[] | undefined): void {
  for (const skip of immediates ?? malformed()) skip(reader);
}

/** Passes over what follows an instruction's first byte. */
export function skipInstruction(reader: Reader, opcode: number): void {
  skipImmediates(reader, INSTRUCTIONS[opcode]);
}
