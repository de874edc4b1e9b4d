import type { Bytes, Stream } from "../../system.ts";
import { type Kind, littleEndian, numberOf } from "./binary.ts";

/** By `e_type`. A position-independent program has the type of a library, and a flag in its dynamic section. */
const TYPES = [undefined, "x-object", "x-executable", "x-sharedlib", "x-coredump"];
const [PT_DYNAMIC, DT_FLAGS_1, DF_1_PIE] = [2, 0x6ffffffb, 0x8000000];
const MAX_DYNAMIC_BYTES = 2 ** 16;

/** `rest` is the file after its `head`. */
export async function elfKind(head: Bytes, rest: Stream): Promise<Kind> {
  const [word, isLittle] = [head[4] === "\x02" ? 8 : 4, head[5] === "\x01"];
  const field = (bytes: Bytes, at: number, length = word): number =>
    (isLittle ? littleEndian : numberOf)(bytes.slice(at, at + length));

  async function dynamicSection(): Promise<Bytes> {
    const [first, step, count] = [field(head, 24 + word), field(head, 30 + 3 * word, 2), field(head, 32 + 3 * word, 2)];
    const entry = Array.from({ length: count }, (_, n) => first + n * step).find(
      (at) => field(head, at, 4) === PT_DYNAMIC,
    );
    if (entry === undefined) return "";
    const start = field(head, entry + word);
    const end = start + Math.min(field(head, entry + 4 * word), MAX_DYNAMIC_BYTES);
    let [section, position] = [head.slice(start, end), head.length];
    for await (const chunk of rest.chunks(end - position)) {
      section += chunk.slice(Math.max(0, start - position));
      position += chunk.length;
    }
    return section;
  }

  let type = TYPES[field(head, 16, 2)] ?? "octet-stream";
  const section = type === "x-sharedlib" ? await dynamicSection() : "";
  for (let at = 0; at < section.length; at += 2 * word)
    if (field(section, at) === DT_FLAGS_1 && field(section, at + word) & DF_1_PIE) type = "x-pie-executable";
  return [`ELF ${word * 8}-bit ${isLittle ? "LSB" : "MSB"}`, `application/${type}`];
}
