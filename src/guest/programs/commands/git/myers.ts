/** Myers's algorithm in linear space. Where several diffs are as short, it breaks the tie as git does. */

type Box = [startA: number, endA: number, startB: number, endB: number];

const LEAST_PATIENCE = 256;
const MOST_MATCHES = 1024;
const SCAN_LINES = 100;

const roughRoot = (n: number): number => 2 ** Math.ceil((32 - Math.clz32(n)) / 2);

/** The lines worth matching. One that the other file lacks is not, nor is a very common one amid such lines. */
function candidates(lines: number[], others: number[], start: number, end: number): number[] {
  const counts = new Map<number, number>();
  for (const line of others) counts.set(line, (counts.get(line) ?? 0) + 1);
  const many = Math.min(roughRoot(lines.length), MOST_MATCHES);
  const matches = lines.map((line) => counts.get(line) ?? 0);
  function around(at: number, step: 1 | -1): [lacking: number, common: number] {
    let [lacking, common] = [0, 1];
    for (let n = at + step; n >= start && n < end && Math.abs(n - at) <= SCAN_LINES; n += step) {
      if (matches[n] === 0) lacking++;
      else if (Number(matches[n]) >= many) common++;
      else break;
    }
    return [lacking, common];
  }
  const kept: number[] = [];
  for (let at = start; at < end; at++) {
    if (matches[at] === 0) continue;
    if (Number(matches[at]) >= many) {
      const [above, below] = [around(at, -1), around(at, 1)];
      if (above[0] > 0 && below[0] > 0 && 3 * (above[1] + below[1]) < above[0] + below[0]) continue;
    }
    kept.push(at);
  }
  return kept;
}

/** Calls `keep` for each pair of lines that stay, in no order. */
function align(a: number[], b: number[], keep: (inA: number, inB: number) => void): void {
  const shift = b.length + 1;
  const [forward, backward] = [new Int32Array(a.length + b.length + 3), new Int32Array(a.length + b.length + 3)];
  const patience = Math.max(LEAST_PATIENCE, roughRoot(forward.length));

  /** A point on a shortest path, or after too long a search, the furthest that it got. */
  function middle([startA, endA, startB, endB]: Box): [number, number] {
    const [lowest, highest] = [startA - endB + shift, endA - startB + shift];
    const [first, last] = [startA - startB + shift, endA - endB + shift];
    const isOdd = ((first - last) & 1) === 1;
    const [ahead, behind] = [
      { low: first, high: first },
      { low: last, high: last },
    ];
    forward[first] = startA;
    backward[last] = endA;
    function widen(span: typeof ahead, reach: Int32Array, edge: number): void {
      if (span.low > lowest) reach[--span.low - 1] = edge;
      else span.low++;
      if (span.high < highest) reach[++span.high + 1] = edge;
      else span.high--;
    }
    for (let cost = 1; ; cost++) {
      let furthest: [number, number] = [startA, startB];
      widen(ahead, forward, -1);
      for (let k = ahead.high; k >= ahead.low; k -= 2) {
        let x = Math.max(Number(forward[k - 1]) + 1, Number(forward[k + 1]));
        let y = x - k + shift;
        for (; x < endA && y < endB && a[x] === b[y]; x++) y++;
        forward[k] = x;
        if (isOdd && k >= behind.low && k <= behind.high && Number(backward[k]) <= x) return [x, y];
        if (x <= endA && y <= endB && x + y > furthest[0] + furthest[1]) furthest = [x, y];
      }
      widen(behind, backward, 2 ** 31 - 1);
      for (let k = behind.high; k >= behind.low; k -= 2) {
        let x = Math.min(Number(backward[k - 1]), Number(backward[k + 1]) - 1);
        let y = x - k + shift;
        for (; x > startA && y > startB && a[x - 1] === b[y - 1]; x--) y--;
        backward[k] = x;
        if (!isOdd && k >= ahead.low && k <= ahead.high && x <= Number(forward[k])) return [x, y];
      }
      if (cost >= patience && furthest[0] + furthest[1] > startA + startB) return furthest;
    }
  }

  const boxes: Box[] = [[0, a.length, 0, b.length]];
  for (let box = boxes.pop(); box; box = boxes.pop()) {
    let [startA, endA, startB, endB] = box;
    while (startA < endA && startB < endB && a[startA] === b[startB]) keep(startA++, startB++);
    while (startA < endA && startB < endB && a[endA - 1] === b[endB - 1]) keep(--endA, --endB);
    if (startA === endA || startB === endB) continue;
    const [x, y] = middle([startA, endA, startB, endB]);
    boxes.push([startA, x, startB, y], [x, endA, y, endB]);
  }
}

/** For each file, a 1 for each line that changed. */
export function markChanges(a: number[], b: number[]): [Uint8Array, Uint8Array] {
  const shortest = Math.min(a.length, b.length);
  let [head, tail] = [0, 0];
  while (head < shortest && a[head] === b[head]) head++;
  while (head + tail < shortest && a.at(-1 - tail) === b.at(-1 - tail)) tail++;
  const marksFor = ({ length }: number[]): Uint8Array => new Uint8Array(length).fill(1, head, length - tail);
  const [changedA, changedB] = [marksFor(a), marksFor(b)];
  const [inA, inB] = [candidates(a, b, head, a.length - tail), candidates(b, a, head, b.length - tail)];
  align(
    inA.map((at) => a[at] as number),
    inB.map((at) => b[at] as number),
    (x, y) => {
      changedA[inA[x] as number] = 0;
      changedB[inB[y] as number] = 0;
    },
  );
  return [changedA, changedB];
}
