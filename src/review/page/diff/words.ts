import { diffWordsWithSpace } from "diff";

/** A guest chooses the lines, so the work on them is bounded. Past it, all between the first and last change is marked. */
const LIMITS = { characters: 50_000, edits: 60, wordCharacters: 40 };
/** In lines that have less than this in common, marks would be noise. */
const LEAST_SHARED = 0.25;
/** Half a character counts as part of a word, so that no mark splits one. */
const IN_WORD = /[\p{L}\p{N}\p{Cs}_]/u;

/** A stretch of a line, which ends before `end`. */
export interface Span {
  end: number;
  className: string;
}

/** How many characters two texts share at one end, less any that are part of a word that changes. */
function sharedAt(old: string, now: string, most: number, indexOf: (text: string, distance: number) => number): number {
  let shared = 0;
  while (shared < most && old.charCodeAt(indexOf(old, shared)) === now.charCodeAt(indexOf(now, shared))) shared++;
  const least = Math.max(0, shared - LIMITS.wordCharacters);
  for (let edge = shared; edge >= least; edge--) {
    if (edge === 0 || !IN_WORD.test(old.charAt(indexOf(old, edge - 1)))) return edge;
  }
  return shared;
}

/** Marks the words that differ, in a removed line and in the added one that takes its place. */
export function changedWords(old: string, now: string): [old: Span[], now: Span[]] {
  const shorter = Math.min(old.length, now.length);
  const head = sharedAt(old, now, shorter, (_, distance) => distance);
  const tail = sharedAt(old, now, shorter - head, (text, distance) => text.length - 1 - distance);
  const [removed, added] = [old.slice(head, old.length - tail), now.slice(head, now.length - tail)];
  const isSmall = removed.length + added.length <= LIMITS.characters;
  const parts = (isSmall && diffWordsWithSpace(removed, added, { maxEditLength: LIMITS.edits })) || [
    { value: removed, removed: true, added: false },
    { value: added, removed: false, added: true },
  ];
  const kept = parts.reduce((sum, part) => sum + (part.added || part.removed ? 0 : part.value.trim().length), 0);
  if (head + tail + kept < shorter * LEAST_SHARED) return [[], []];
  const spansWithout = (other: "added" | "removed"): Span[] => {
    let end = head;
    const spans = parts
      .filter((part) => !part[other])
      .map((part) => {
        end += part.value.length;
        return { end, className: part.added || part.removed ? "word" : "" };
      });
    return [{ end: head, className: "" }, ...spans];
  };
  return [spansWithout("added"), spansWithout("removed")];
}
