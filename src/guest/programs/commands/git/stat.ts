import { plural } from "../../../../util/words.ts";
import type { Bytes } from "../../system.ts";
import type { Pair } from "./pairs.ts";
import type { Repository } from "./repository.ts";

/** Lines for a text, and sizes for a binary file. */
export interface Tally {
  name: Bytes;
  kind: "text" | "binary" | "withheld";
  added: number;
  removed: number;
}

export const octal = (mode = 0): string => mode.toString(8).padStart(6, "0");
const digitsOf = (count: number): number => String(count).length;

/** A rename is written as in `src/{old => new}/a.ts`. */
export function pairName(repo: Repository, { status, path, before }: Pair): Bytes {
  if (status !== "R" || !before) return repo.quote(path);
  const old = before.path;
  if (repo.quote(old) !== old || repo.quote(path) !== path) return `${repo.quote(old)} => ${repo.quote(path)}`;
  let [head, tail] = [0, 0];
  for (let n = 0; n < old.length && old[n] === path[n]; n++) if (old[n] === "/") head = n + 1;
  const room = Math.min(old.length, path.length) - Math.max(0, head - 1);
  for (let n = 1; n <= room && old.at(-n) === path.at(-n); n++) if (old.at(-n) === "/") tail = n;
  const middle = [old, path].map((name) => name.slice(head, name.length - tail)).join(" => ");
  return head + tail > 0 ? `${old.slice(0, head)}{${middle}}${old.slice(old.length - tail)}` : middle;
}

export function shortStat(tallies: Tally[]): Bytes {
  const sum = (key: "added" | "removed"): number =>
    tallies.reduce((all, each) => all + (each.kind === "text" ? each[key] : 0), 0);
  const [added, removed] = [sum("added"), sum("removed")];
  const insertions = added > 0 || removed === 0 ? `, ${plural(added, "insertion")}(+)` : "";
  const deletions = removed > 0 || added === 0 ? `, ${plural(removed, "deletion")}(-)` : "";
  return ` ${plural(tallies.length, "file")} changed${insertions}${deletions}\n`;
}

export function statTable(tallies: Tally[], columns: number): Bytes {
  const most = (kind: Tally["kind"] | undefined, of: (tally: Tally) => number): number =>
    tallies.reduce((max, each) => (kind === undefined || each.kind === kind ? Math.max(max, of(each)) : max), 0);
  const largest = most("text", ({ added, removed }) => added + removed);
  const binaryWidth = most("binary", ({ added, removed }) => 14 + digitsOf(added) + digitsOf(removed));
  const countWidth = Math.max(digitsOf(largest), binaryWidth > 0 ? 3 : 0);
  const width = Math.max(columns, 22 + countWidth);
  const room = width - countWidth - 6;
  let [nameWidth, barWidth] = [most(undefined, ({ name }) => name.length), Math.max(largest, binaryWidth - 4)];
  if (nameWidth + barWidth > room) {
    const fair = Math.floor((width * 3) / 8) - countWidth - 6;
    if (barWidth > fair) barWidth = Math.max(6, fair);
    if (nameWidth > room - barWidth) nameWidth = room - barWidth;
    else barWidth = room - nameWidth;
  }
  const scaled = (count: number): number => (count === 0 ? 0 : 1 + Math.floor((count * (barWidth - 1)) / largest));
  function bar(added: number, removed: number): Bytes {
    if (barWidth > largest) return "+".repeat(added) + "-".repeat(removed);
    const total = Math.max(scaled(added + removed), added > 0 && removed > 0 ? 2 : 0);
    const pluses = added < removed ? scaled(added) : total - scaled(removed);
    return "+".repeat(pluses) + "-".repeat(total - pluses);
  }
  const rows = tallies.map(({ name, kind, added, removed }) => {
    const fitted = name.length > nameWidth ? `...${name.slice(3 - nameWidth).replace(/^[^/]*(?=\/)/, "")}` : name;
    const count = String(kind === "text" ? added + removed : kind === "binary" ? "Bin" : kind).padStart(countWidth);
    const detail =
      added + removed === 0 ? "" : kind === "binary" ? ` ${removed} -> ${added} bytes` : ` ${bar(added, removed)}`;
    return ` ${fitted.padEnd(nameWidth)} | ${count}${detail}\n`;
  });
  return rows.join("") + shortStat(tallies);
}

export function summaryOf(repo: Repository, pair: Pair): Bytes {
  const { status, before, after, score } = pair;
  const name = pairName(repo, pair);
  if (!before || !after) return ` ${after ? "create" : "delete"} mode ${octal((after ?? before)?.mode)} ${name}\n`;
  const modes = before.mode === after.mode ? "" : ` mode change ${octal(before.mode)} => ${octal(after.mode)}`;
  return status === "R" ? ` rename ${name} (${score}%)\n${modes && `${modes}\n`}` : modes && `${modes} ${name}\n`;
}
