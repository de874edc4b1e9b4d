import { setFlagsFromString } from "node:v8";
import type isolatedVm from "isolated-vm";
import { MB } from "../../protocol/limits.ts";
import { SEMI_SPACE_MB } from "../process/setting.ts";
import { ivm } from "./ivm.ts";

/** The young generation is three semi-spaces, and comes on top of the limit. This keeps it under a fifth of that. */
const LIMIT_PER_SEMI_SPACE = 16;

/**
 * isolated-vm's own young generation is so small that code which allocates runs a quarter slower than in Node. Only a
 * flag can widen it, and flags belong to the process, so a low limit narrows the flag while its isolate is made.
 */
export function createIsolate(memoryMb: number): isolatedVm.Isolate {
  const semiSpaceMb = 2 ** Math.max(0, Math.floor(Math.log2(memoryMb / LIMIT_PER_SEMI_SPACE)));
  if (semiSpaceMb >= SEMI_SPACE_MB) return new ivm.Isolate({ memoryLimit: memoryMb });
  for (;;) {
    setFlagsFromString(`--max-semi-space-size=${semiSpaceMb}`);
    const isolate = new ivm.Isolate({ memoryLimit: memoryMb });
    setFlagsFromString(`--max-semi-space-size=${SEMI_SPACE_MB}`);
    // Another worker may have set the flag in between.
    if (isolate.getHeapStatisticsSync().heap_size_limit <= (memoryMb + 3 * semiSpaceMb) * MB) return isolate;
    isolate.dispose();
  }
}
