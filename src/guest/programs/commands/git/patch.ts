import { NO_ID } from "../../../../protocol/git-calls.ts";
import { linesOf } from "../../../../util/lines.ts";
import type { Bytes } from "../../system.ts";
import { type Change, groupChanges } from "../diff/changes.ts";
import { hunk, runs, type Texts } from "../diff/formats.ts";
import { diffLines } from "./lines.ts";
import { type Pair, textOf } from "./pairs.ts";
import type { Repository } from "./repository.ts";
import { octal, pairName, type Tally } from "./stat.ts";
import { isBinary } from "./worktree.ts";

export interface PatchStyle {
  context: number;
  prefixes: [Bytes, Bytes];
  asText: boolean;
  idLength: number | undefined;
  /** Lines with one key count as equal. */
  keyOf: ((line: Bytes) => Bytes) | undefined;
}

export interface Comparison {
  kind: Tally["kind"];
  sizes: [number, number];
  texts: Texts;
  changes: Change[];
}

const HEADING_BYTES = 80;

export function compare(repo: Repository, { path, before, after }: Pair, { asText, keyOf }: PatchStyle): Comparison {
  const nothing: Omit<Comparison, "kind"> = { sizes: [0, 0], texts: [[], []], changes: [] };
  const old = textOf(repo, before);
  const fresh = old === undefined ? undefined : textOf(repo, after);
  if (old === undefined || fresh === undefined) return { ...nothing, kind: "withheld" };
  if (!asText && isBinary(repo, path, old, fresh)) {
    return { ...nothing, kind: "binary", sizes: old === fresh ? [0, 0] : [old.length, fresh.length] };
  }
  const texts: Texts = [linesOf(old), linesOf(fresh)];
  return { ...nothing, kind: "text", texts, changes: diffLines(...texts, keyOf) };
}

export function tallyOf(repo: Repository, pair: Pair, { kind, sizes, changes }: Comparison): Tally {
  // A dirty submodule has a changed line in a patch, but none that counts.
  const count = (side: 0 | 1): number =>
    pair.before?.id === pair.after?.id
      ? 0
      : changes.reduce((sum, change) => sum + change[side][1] - change[side][0], sizes[side]);
  return { name: pairName(repo, pair), kind, removed: count(0), added: count(1) };
}

function hunksOf({ texts: [old, fresh], changes }: Comparison, { context, keyOf }: PatchStyle): Bytes {
  let [searched, title] = [0, ""];
  function heading(start: number): Bytes {
    const line = old.slice(searched, start).findLast((each) => /^[A-Za-z_$]/.test(each));
    searched = start;
    if (line) title = ` ${line.slice(0, HEADING_BYTES).replace(/[ \t\r\n]+$/, "")}`;
    return title;
  }
  // Where lines only count as equal, git shows the new file's.
  const shown = [...old];
  for (const [isChanged, [x, end], [y]] of keyOf ? runs([old, fresh], changes) : []) {
    for (let n = 0; !isChanged && x + n < end; n++) shown[x + n] = fresh[y + n] as Bytes;
  }
  return groupChanges(changes, context)
    .map((group) => hunk("unified", [shown, fresh], group, context, heading))
    .join("");
}

export function patchOf(
  repo: Repository,
  pair: Pair,
  style: PatchStyle,
  comparison = compare(repo, pair, style),
): Bytes {
  const { status, path, before, after, score } = pair;
  if (status === "T") {
    return patchOf(repo, { status: "D", path, before }, style) + patchOf(repo, { status: "A", path, after }, style);
  }
  const [oldName, newName] = [
    repo.quote(style.prefixes[0] + (before?.path ?? path)),
    repo.quote(style.prefixes[1] + path),
  ];
  let header = "";
  if (!before || !after) header = `${after ? "new" : "deleted"} file mode ${octal((after ?? before)?.mode)}\n`;
  else if (before.mode !== after.mode) header = `old mode ${octal(before.mode)}\nnew mode ${octal(after.mode)}\n`;
  if (status === "R") {
    header += `similarity index ${score}%\nrename from ${repo.quote(before?.path ?? "")}\nrename to ${repo.quote(path)}\n`;
  }
  const title = `diff --git ${oldName} ${newName}\n${header}`;
  const isSame = before?.id === after?.id;
  if (isSame && !after?.dirt) return title;
  if (comparison.kind === "withheld")
    return `${title}Contents withheld: they belong to a file that you may not read.\n`;

  const ids = [before, after].map((file) => repo.abbreviate(file?.id ?? NO_ID, style.idLength)).join("..");
  const index = isSame ? "" : `index ${ids}${before?.mode === after?.mode ? ` ${octal(after?.mode)}` : ""}\n`;
  const [from, to] = [before ? oldName : "/dev/null", after ? newName : "/dev/null"];
  if (comparison.kind === "binary") return `${title}${index}Binary files ${from} and ${to} differ\n`;
  if (comparison.changes.length === 0) return header && title + index;
  const label = (name: Bytes): Bytes => (name.includes(" ") ? `${name}\t` : name);
  return `${title}${index}--- ${label(from)}\n+++ ${label(to)}\n${hunksOf(comparison, style)}`;
}

/** What `git diff --check` finds. */
export function faultsOf(path: Bytes, { texts: [old, fresh], changes }: Comparison): Bytes {
  let report = "";
  for (const [, [start, end]] of changes) {
    for (const [n, line] of fresh.slice(start, end).entries()) {
      const text = line.replace(/\n$/, "");
      const place = `${path}:${start + n + 1}:`;
      if (/^(?:<{7}|={7}|>{7}|\|{7})[ \t\r\n]/.test(line)) report += `${place} leftover conflict marker\n`;
      const faults = [
        /[ \t\r]$/.test(text) && "trailing whitespace",
        /^\t* +\t[ \t]*[^ \t]/.test(text) && "space before tab in indent",
      ].filter(Boolean);
      if (faults.length > 0) report += `${place} ${faults.join(", ")}.\n+${text}\n`;
    }
  }
  const blanksEnding = (lines: Bytes[]): number =>
    lines.length - 1 - lines.findLastIndex((line) => /[^ \t\r\n]/.test(line));
  const blanks = blanksEnding(fresh);
  return blanks > blanksEnding(old)
    ? `${report}${path}:${fresh.length - blanks + 1}: new blank line at EOF.\n`
    : report;
}
