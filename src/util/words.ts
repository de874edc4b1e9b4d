import { printableLine } from "./printable.ts";

/** `toLocaleString` would load ICU's data, which takes longer than a short run. */
function grouped(count: number): string {
  return String(count).replace(/\B(?=(\d{3})+$)/g, ",");
}

/** As `counted`, for the output of programs that do not group digits. */
export function plural(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

export function counted(count: number, noun: string): string {
  return `${grouped(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** `text.slice`, less the half of any surrogate pair that it would cut through. */
export function sliced(text: string, start: number, end?: number): string {
  return text.slice(start, end).replace(/^[\udc00-\udfff]|[\ud800-\udbff]$/g, "");
}

/** At most the first `most` characters, with a mark if there were more. */
export function clipped(text: string, most: number): string {
  return text.length > most ? `${sliced(text, 0, most)}…` : text;
}

/** For a message that goes inside another sentence. */
export function withoutFullStop(text: string): string {
  return text.replace(/\.$/, "");
}

/** The first few of a guest's names, safe to print, and how many more there are. */
export function named(names: readonly string[], shown = 10): string {
  const list = names.slice(0, shown).map(printableLine).join(", ");
  return names.length > shown ? `${list} and ${grouped(names.length - shown)} more` : list;
}

/** The first `most` lines, and how many more there are. */
export function abridged(lines: readonly string[], most: number): readonly string[] {
  return lines.length > most + 1 ? [...lines.slice(0, most), `… and ${lines.length - most} more`] : lines;
}
