import { diffArrays } from "diff";

/** Where one line stands in each of two files. */
type Pair = [inA: number, inB: number];

/** The last pair of a common subsequence. */
interface Link {
  pair: Pair;
  before: Link | undefined;
}

/** Up to this many edits, Myers's algorithm is quick, and picks most nearly as GNU diff does. */
const FEW_EDITS = 500;

/**
 * A longest common subsequence. Myers's algorithm takes the square of the number of edits, and Hunt and Szymanski's
 * the number of equal pairs. So the first is given as long as the second would take.
 */
export function commonLines(a: number[], b: number[]): Pair[] {
  const places = Map.groupBy(b.keys(), (inB) => b[inB]);
  const pairs = a.reduce((sum, line) => sum + (places.get(line)?.length ?? 0), 0);
  return myers(a, b, Math.max(FEW_EDITS, Math.sqrt(pairs))) ?? huntSzymanski(a.map((line) => places.get(line) ?? []));
}

function myers(a: number[], b: number[], maxEditLength: number): Pair[] | undefined {
  let [inA, inB] = [0, 0];
  return diffArrays(a, b, { maxEditLength })?.flatMap(({ count, added, removed }) => {
    const kept = Array.from({ length: added || removed ? 0 : count }, (_, n): Pair => [inA + n, inB + n]);
    if (!added) inA += count;
    if (!removed) inB += count;
    return kept;
  });
}

/** `matches` has, for each line of the first file, its places in the second, in order. */
function huntSzymanski(matches: number[][]): Pair[] {
  /** By length, the subsequence that ends earliest in the second file. */
  const ends: Link[] = [];
  const endOf = (length: number): number => ends[length]?.pair[1] ?? Infinity;
  matches.forEach((places, inA) => {
    let high = ends.length;
    for (const inB of places.toReversed()) {
      let low = 0;
      while (low < high) {
        const middle = (low + high) >> 1;
        if (endOf(middle) < inB) low = middle + 1;
        else high = middle;
      }
      if (inB < endOf(low)) ends[low] = { pair: [inA, inB], before: ends[low - 1] };
    }
  });
  const pairs: Pair[] = [];
  for (let link = ends.at(-1); link; link = link.before) pairs.push(link.pair);
  return pairs.reverse();
}
