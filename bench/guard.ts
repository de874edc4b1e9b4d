// Fails when the gate has lost its lead over CASL. Ratios, unlike times, mean the same on a slow or busy machine.
import { gateWorkload, timeGate } from "./gate.ts";
import { installPeers } from "./peers.ts";
import { build } from "./product.ts";

const FLOORS = [
  { actors: 1, ratio: 2 },
  { actors: 100, ratio: 4 },
];
const ROOM_FOR_NOISE = 0.8;

installPeers();
build();
for (const { actors, ratio } of FLOORS) {
  const workload = await gateWorkload(actors, ["safeworld", "casl"]);
  const { safeworld = Number.NaN, casl = Number.NaN } = timeGate(workload);
  const holds = casl / safeworld >= ratio * ROOM_FOR_NOISE;
  const times = `${safeworld.toFixed(0)} ns, CASL ${casl.toFixed(0)} ns`;
  console.log(
    `${holds ? "ok  " : "SLOW"} ${workload.name}: ${times}, ${(casl / safeworld).toFixed(1)}x (floor ${ratio}x)`,
  );
  if (!holds) process.exitCode = 1;
}
