import { plural } from "../../../util/words.ts";
import { isIndex } from "../shared/keys.ts";
import { more, type Printer } from "./printer.ts";

/** The entries of lists and collections, each cut off at `maxArrayLength`. */

export function limited<Item>(
  all: Iterable<Item>,
  count: number,
  { options }: Printer,
  show: (item: Item) => string,
): string[] {
  const entries: string[] = [];
  for (const item of all) {
    if (entries.length >= options.maxArrayLength) return [...entries, more(count - entries.length, "item")];
    entries.push(show(item));
  }
  return entries;
}

/** Holes in a row are one entry. */
export function arrayItems(array: unknown[], printer: Printer): string[] {
  const { maxArrayLength, stylize } = printer.options;
  const entries: string[] = [];
  let filled: Iterator<string> | undefined;
  let index = 0;
  while (index < array.length && entries.length < maxArrayLength) {
    if (Object.hasOwn(array, index)) {
      entries.push(printer.showElement(array, index++));
      continue;
    }
    filled ??= Object.keys(array).filter(isIndex).values();
    let next = -1;
    while (next < index) next = Number(filled.next().value ?? array.length);
    entries.push(stylize(`<${plural(next - index, "empty item")}>`, "undefined"));
    index = next;
  }
  return index < array.length ? [...entries, more(array.length - index, "item")] : entries;
}

export function bufferItems(buffer: ArrayBuffer, printer: Printer): string[] {
  const { maxArrayLength, stylize } = printer.options;
  if (buffer.detached) return [stylize("(detached)", "special")];
  const bytes = new Uint8Array(buffer);
  const pairs = Array.from(bytes.subarray(0, Math.max(0, maxArrayLength)), (byte) =>
    byte.toString(16).padStart(2, "0"),
  );
  const rest = pairs.length < bytes.length ? ` ${more(bytes.length - pairs.length, "byte")}` : "";
  return [`${stylize("[Uint8Contents]", "special")}: <${pairs.join(" ")}${rest}>`];
}
