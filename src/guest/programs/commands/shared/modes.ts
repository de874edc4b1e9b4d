import { FILE } from "../../../../protocol/file-calls.ts";
import type { Bytes } from "../../system.ts";
import { letterOf } from "./file-types.ts";

const WHO: Record<string, number> = { u: 0o4700, g: 0o2070, o: 0o1007, a: 0o7777 };
const WHAT: Record<string, number> = { r: 0o444, w: 0o222, x: 0o111, s: 0o6000, t: 0o1000 };

const sum = (letters: string, table: Record<string, number>): number =>
  [...letters].reduce((bits, letter) => bits | (table[letter] ?? 0), 0);

/** The permissions after a change such as `755` or `u+x,go=r`, or `undefined` if it is not one. */
export function applyMode(
  change: Bytes,
  old: number,
  { umask, isDirectory }: { umask: number; isDirectory: boolean },
): number | undefined {
  const kept = isDirectory ? old & 0o6000 : 0;
  if (/^0*[0-7]{1,4}$/.test(change)) return Number.parseInt(change, 8) | (change.length < 5 ? kept : 0);
  let mode = old;
  for (const clause of change.split(",")) {
    const [, who, actions] = /^([ugoa]*)((?:[-+=](?:[ugo]|[rwxXst]*))+)$/.exec(clause) ?? [];
    if (who === undefined || actions === undefined) return undefined;
    for (const [, operator, what = ""] of actions.matchAll(/([-+=])(\w*)/g)) {
      const copied = /[ugo]/.test(what) ? ((mode >> (3 * "ogu".indexOf(what))) & 7) * 0o111 : 0;
      const runs = what.includes("X") && (isDirectory || mode & 0o111) ? 0o111 : 0;
      const bits = (sum(what, WHAT) | copied | runs) & (who ? sum(who, WHO) : ~umask);
      if (operator === "=") mode = (mode & ~sum(who || "a", WHO)) | kept;
      mode = operator === "-" ? mode & ~bits : mode | bits;
    }
  }
  return mode;
}

/** As in `ls -l`: `drwxr-xr-x`. */
export function describeMode({ type, mode }: { type: number; mode: number }): string {
  const triple = (shift: number, special: number, letter: string): string => {
    const runs = mode & special ? [letter.toUpperCase(), letter] : ["-", "x"];
    return `${(mode >> shift) & 4 ? "r" : "-"}${(mode >> shift) & 2 ? "w" : "-"}${runs[(mode >> shift) & 1]}`;
  };
  const kind = type === FILE ? "-" : (letterOf(type) ?? "-");
  return kind + triple(6, 0o4000, "s") + triple(3, 0o2000, "s") + triple(0, 0o1000, "t");
}
