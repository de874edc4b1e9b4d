import type { Bytes } from "../../system.ts";

const SUFFIX = /(?:\.[A-Za-z~][A-Za-z\d~]*)+$/s;

const rankOf = (name: Bytes): number => (["", ".", ".."].includes(name) ? name.length : name[0] === "." ? 3 : 4);

function weightOf(character: string | undefined): number {
  if (character === undefined || character === "~") return character ? -1 : 0;
  return character.charCodeAt(0) + (/[A-Za-z]/.test(character) ? 0 : 256);
}

/** Text and numbers take turns. */
function compareParts(a: Bytes, b: Bytes): number {
  const [left, right] = [a.split(/(\d+)/), b.split(/(\d+)/)];
  for (let index = 0; index < Math.max(left.length, right.length); index++) {
    const [one, other] = [left[index] ?? "", right[index] ?? ""];
    if (one === other) continue;
    let at = 0;
    while (one[at] === other[at]) at++;
    const order = index % 2 ? Number(BigInt(one) - BigInt(other)) : weightOf(one[at]) - weightOf(other[at]);
    if (order !== 0) return order;
  }
  return 0;
}

/** The order of `sort -V` and `ls -v`. */
export function compareVersions(a: Bytes, b: Bytes): number {
  return rankOf(a) - rankOf(b) || compareParts(a.replace(SUFFIX, ""), b.replace(SUFFIX, "")) || compareParts(a, b);
}
