import type { Contents, Draft, ProposedChange } from "../ledger/draft.ts";
import { digestIn, type PendingFile, type SeenFile } from "../protocol/changes.ts";
import { MB } from "../protocol/limits.ts";
import { asBuffer } from "../util/bytes.ts";
import { formerPathOf } from "./operations.ts";
import { BYTES_PER_OPEN, type ReadBytes } from "./texts.ts";

/** A guest chooses what is compared, so the host's work on one step is bounded. Past this, the steps stay two. */
const MAX_COMPARED_BYTES = 4 * MB;
/** As in git: half of the larger file is in both. */
const MIN_SIMILARITY = 0.5;
/** A line that more files than this have says nothing about which of them is the source. */
const COMMON_LINE = 16;

interface Candidate {
  change: ProposedChange;
  file: SeenFile | PendingFile;
}

/** How many of a file's bytes each of its lines accounts for. */
type Lines = Map<string, number>;

/**
 * The changes in `news`, and `resembles` on each new file that is much like one that was read and deleted: a rename
 * that was done by reading, writing and deleting. The two halves may come from different runs.
 */
export function withRenames(news: Contents, draft: Draft, read: ReadBytes): ProposedChange[] {
  const hasDeletion = news.changes.some(isDeletion);
  if (!hasDeletion && !(draft.deletions > 0 && news.changes.some(isCreation))) return news.changes;
  const changes = new Map(news.changes.map((change) => [change.path, change]));
  const all = [...changes.values(), ...draft.changes.values().filter(({ path }) => !changes.has(path))];
  const wasRead = new Set(news.reads.map(([path]) => path));
  const deleted = all.filter(
    (change) => isDeletion(change) && (wasRead.has(change.path) || draft.reads.has(change.path)),
  );
  if (deleted.length === 0) return news.changes;

  const claimed = new Set(all.map(formerPathOf));
  const [oldDigests, newDigests] = [digests(all, "before"), digests(all, "after")];
  const sources = deleted.filter(({ path, before }) => !claimed.has(path) && !newDigests.has(digestIn(before)));
  const targets = (hasDeletion ? all : news.changes).filter(
    (change) => isCreation(change) && !oldDigests.has(digestIn(change.after)),
  );
  for (const [target, source] of similarPairs(candidates(sources, "before"), candidates(targets, "after"), read)) {
    changes.set(target.path, { ...target, resembles: source.path });
  }
  return [...changes.values()];
}

function isDeletion({ before, after }: ProposedChange): boolean {
  return before?.type === "file" && after?.type !== "file";
}

function isCreation(change: ProposedChange): boolean {
  return change.before?.type !== "file" && change.after?.type === "file" && formerPathOf(change) === undefined;
}

function digests(changes: ProposedChange[], end: "before" | "after"): Set<string | undefined> {
  return new Set(changes.map((change) => digestIn(change[end])));
}

function candidates(changes: ProposedChange[], end: "before" | "after"): Candidate[] {
  return changes.map((change) => ({ change, file: change[end] as Candidate["file"] }));
}

/** Each target with its most similar source, the closest pairs first. A source is given once. */
function similarPairs(sources: Candidate[], targets: Candidate[], read: ReadBytes): [ProposedChange, ProposedChange][] {
  const newFiles = comparable(targets, sources, MIN_SIMILARITY, read);
  // A source that is too small to be renamed can still be a part of a merge.
  const oldFiles = comparable(sources, [...newFiles.keys()], 0, read);
  const holders = new Map<string, Candidate[]>();
  for (const [source, lines] of oldFiles) {
    for (const line of lines.keys()) holders.get(line)?.push(source) ?? holders.set(line, [source]);
  }
  const linesIn = (source: Candidate): Lines => oldFiles.get(source) as Lines;
  const pairs = [...newFiles].flatMap(([target, lines]) => {
    const likely = likeliest(lines, holders);
    if (isMerge(lines, likely.map(linesIn))) return [];
    return likely.map((source) => {
      const shared = sharedBytes(linesIn(source), lines);
      return { target, source, similarity: shared / Math.max(source.file.size, target.file.size) };
    });
  });
  const taken = new Set<Candidate>();
  return pairs
    .filter(({ similarity }) => similarity >= MIN_SIMILARITY)
    .sort((a, b) => b.similarity - a.similarity)
    .flatMap(({ target, source }): [ProposedChange, ProposedChange][] => {
      if (taken.has(target) || taken.has(source)) return [];
      taken.add(target).add(source);
      return [[target.change, source.change]];
    });
}

/** The lines of the files whose size is within reach of the `others`, as far as the limit goes. */
function comparable(files: Candidate[], others: Candidate[], minShare: number, read: ReadBytes): Map<Candidate, Lines> {
  const sizes = others.map(({ file }) => file.size).sort((a, b) => a - b);
  const [least, most] = [(sizes[0] ?? 0) * minShare, (sizes.at(-1) ?? 0) / MIN_SIMILARITY];
  const found = new Map<Candidate, Lines>();
  let bytesLeft = MAX_COMPARED_BYTES / 2;
  for (const candidate of files) {
    const { size } = candidate.file;
    if (size === 0 || size < least || size > Math.min(most, bytesLeft)) continue;
    bytesLeft -= Math.max(size, BYTES_PER_OPEN);
    const bytes = read(candidate.file, candidate.change.path);
    if (bytes) found.set(candidate, weighLines(bytes));
  }
  return found;
}

/** Like git, it cuts a long line into pieces, and takes no account of how lines end. */
function weighLines(bytes: Uint8Array): Lines {
  const lines: Lines = new Map();
  for (const piece of asBuffer(bytes)
    .toString("latin1")
    .match(/[^\n]{1,63}\n?|\n/g) ?? []) {
    const line = piece.replace(/\r?\n$/, "");
    lines.set(line, (lines.get(line) ?? 0) + piece.length);
  }
  return lines;
}

/** The few sources that share the most of a file's rarer lines. */
function likeliest(lines: Lines, holders: Map<string, Candidate[]>): Candidate[] {
  const scores = new Map<Candidate, number>();
  for (const [line, bytes] of lines) {
    const sources = holders.get(line) ?? [];
    if (sources.length <= COMMON_LINE)
      for (const source of sources) scores.set(source, (scores.get(source) ?? 0) + bytes);
  }
  return [...scores]
    .sort(([, a], [, b]) => b - a)
    .slice(0, 4)
    .map(([source]) => source);
}

/** A file that holds most of a second source, beyond what the first accounts for, is new: it renames neither. */
function isMerge(lines: Lines, [first, ...others]: Lines[]): boolean {
  if (others.length === 0) return false;
  const rest = new Map(lines.entries().filter(([line]) => !first?.has(line)));
  return others.some((other) => sharedBytes(other, rest) > sharedBytes(other, other) * MIN_SIMILARITY);
}

function sharedBytes(a: Lines, b: Lines): number {
  return a.entries().reduce((sum, [line, bytes]) => sum + Math.min(bytes, b.get(line) ?? 0), 0);
}
