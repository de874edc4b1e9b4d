import { printableLine } from "../protocol/printable.ts";

export function counted(count: number, noun: string): string {
  return `${count.toLocaleString("en-US")} ${noun}${count === 1 ? "" : "s"}`;
}

/** The first few of a guest's names, safe to print, and how many more there are. */
export function named(names: readonly string[], shown = 10): string {
  const list = names.slice(0, shown).map(printableLine).join(", ");
  return names.length > shown ? `${list} and ${(names.length - shown).toLocaleString("en-US")} more` : list;
}
