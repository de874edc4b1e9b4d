// Fails when a small piece of work has become much slower. Ratios, unlike times, mean the same on a slow or busy machine.
import { gateWorkload, timeGate } from "./gate.ts";
import { inChild } from "./measure.ts";
import { installPeers } from "./peers.ts";
import { build } from "./product.ts";

const GATE_FLOORS = [
  { actors: 1, ratio: 1.8 },
  { actors: 100, ratio: 3.2 },
];
/** About twice what each measures, since a run crosses threads and its yardstick does not. */
const RUN_CEILINGS = [
  { name: "Empty", measure: "emptyRatio", yardstick: "a new context in Node", ratio: 4 },
  { name: "A file call", measure: "fileCallRatio", yardstick: "Node's", ratio: 11 },
];

function report(holds: boolean, finding: string): void {
  console.log(`${holds ? "ok  " : "SLOW"} ${finding}`);
  if (!holds) process.exitCode = 1;
}

installPeers("gates");
build();
for (const { actors, ratio } of GATE_FLOORS) {
  const workload = await gateWorkload(actors, ["safeworld", "casl"]);
  const { safeworld = Number.NaN, casl = Number.NaN } = timeGate(workload, 2000);
  const lead = casl / safeworld;
  report(lead >= ratio, `${workload.name}: ${lead.toFixed(1)}x as fast as CASL (floor ${ratio}x)`);
}
for (const { name, measure, yardstick, ratio } of RUN_CEILINGS) {
  const cost = await inChild<number>("small-runs.ts", measure, []);
  report(cost <= ratio, `${name}: ${cost.toFixed(1)}x as long as ${yardstick} (ceiling ${ratio}x)`);
}
