// The ratios that guard.ts holds under a ceiling.
import vm from "node:vm";
import type { Open } from "./contestants/contestant.ts";
import { plainNode } from "./contestants/node.ts";
import { embedded } from "./contestants/safeworld.ts";
import { writeFiles } from "./product.ts";
import { Referee } from "./trial.ts";
import { placeFor, WORKLOADS, type Workload } from "./workloads.ts";

const TURNS = 40;
const TURN_MS = 50;

const READS: Workload = {
  imports: { fs: "node:fs" },
  prepare: (root) => writeFiles(root, Object.fromEntries(Array.from({ length: 500 }, (_, n) => [`data/${n}`, "text"]))),
  body: `
    let length = 0;
    for (let n = 0; n < 500; n++) length += fs.readFileSync("data/" + n, "utf8").length;
    return length + RUN;`,
  answer: 2000,
};

/** What any run with fresh globals must pay. */
const newContext: Open = async () => ({
  run: async ({ body }) => ({ value: await vm.runInNewContext(`(async () => {${body}})()`), stdout: "" }),
});

/** safeworld's time over the yardstick's. They take turns and the best run of each counts, since noise only ever adds. */
async function ratioTo(yardstick: Open, workload: Workload): Promise<number> {
  await using cleanup = new AsyncDisposableStack();
  const enter = async (open: Open): Promise<{ referee: Referee; bestMs: number }> => ({
    referee: new Referee(await open(placeFor(workload), cleanup), workload),
    bestMs: Number.POSITIVE_INFINITY,
  });
  const [ours, theirs] = [await enter(embedded), await enter(yardstick)];
  for (let turn = 0; turn < TURNS; turn++) {
    for (const side of [ours, theirs]) {
      const end = performance.now() + TURN_MS;
      do side.bestMs = Math.min(side.bestMs, await side.referee.sample());
      while (performance.now() < end);
    }
  }
  return ours.bestMs / theirs.bestMs;
}

export function emptyRatio(): Promise<number> {
  return ratioTo(newContext, WORKLOADS.empty);
}

export function fileCallRatio(): Promise<number> {
  return ratioTo(plainNode, READS);
}
