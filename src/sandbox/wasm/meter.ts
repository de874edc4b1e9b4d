import { HIDDEN, type MemoryLayout } from "../../protocol/wasm-calls.ts";
import { MEMORY_GROW, skipInstruction } from "./instructions.ts";
import { encodeNumber, Reader } from "./reader.ts";
import { FUNCTION_TYPE, KIND, SECTION, type Sections, sized } from "./sections.ts";

const I32 = 0x7f;
const I64 = 0x7e;
const FUNCREF = 0x70;
const I32_CONST = 0x41;
const CALL_INDIRECT = 0x11;

/**
 * A module can grow its memory with no call out, where nothing would count it. So each `memory.grow` becomes a call
 * through a new table, which the guest fills before it calls the module's start function. All that is added goes at
 * the end of its list, so no index moves.
 */
export function meter(module: Sections): MemoryLayout[] {
  const imports = module.imports();
  const reader = module.read(SECTION.memory);
  const memories = [
    ...imports.memories.map((bounds) => ({ ...bounds, isImported: true })),
    ...reader.vector(() => ({ ...reader.bounds(), isImported: false })),
  ];
  if (memories.length === 0) return memories;

  const firstType = module.countTypes();
  const table = imports.tables + module.read(SECTION.table).number();
  const calls = memories.map(({ is64 }, index) =>
    Uint8Array.of(
      I32_CONST,
      ...encodeNumber(index),
      CALL_INDIRECT,
      ...encodeNumber(firstType + Number(is64)),
      ...encodeNumber(table),
    ),
  );
  const code = module.read(SECTION.code);
  const bodies = code.vector(() => sized(replaceGrowth(code.sized(), calls)));
  module.set(SECTION.code, [Uint8Array.from(encodeNumber(bodies.length)), ...bodies.flat()]);
  module.append(
    SECTION.type,
    [I32, I64].map((type) => [FUNCTION_TYPE, 1, type, 1, type]),
  );
  module.append(SECTION.table, [[FUNCREF, 0, ...encodeNumber(memories.length)]]);
  module.append(SECTION.export, [
    exported("table", KIND.table, table),
    ...memories.map((_, index) => exported(index, KIND.memory, index)),
    ...(module.has(SECTION.start) ? [exported("start", KIND.function, module.read(SECTION.start).number())] : []),
  ]);
  module.remove(SECTION.start);
  return memories;
}

function exported(name: string | number, kind: number, index: number): number[] {
  const bytes = Buffer.from(`${HIDDEN}${name}`);
  return [bytes.length, ...bytes, kind, ...encodeNumber(index)];
}

function replaceGrowth(body: Uint8Array, calls: Uint8Array[]): Uint8Array[] {
  if (!mayGrow(body, calls.length)) return [body];
  const reader = new Reader(body);
  const pieces: Uint8Array[] = [];
  let copied = 0;
  reader.vector(() => [reader.number(), reader.type()]);
  while (!reader.isDone) {
    const opcode = reader.byte();
    if (opcode === MEMORY_GROW) {
      pieces.push(body.subarray(copied, reader.at - 1), calls[reader.number()] as Uint8Array);
      copied = reader.at;
    } else skipInstruction(reader, opcode);
  }
  return [...pieces, body.subarray(copied)];
}

/** Many times faster than reading the instructions, and false for most functions. */
function mayGrow(body: Uint8Array, memories: number): boolean {
  for (let at = 1; at < body.length; at++) {
    if (body[at - 1] === MEMORY_GROW && ((body[at] as number) & 127) < memories) return true;
  }
  return false;
}
