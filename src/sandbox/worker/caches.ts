import { compileGate } from "../../gate/compile.ts";
import type { Gate, GateSpec } from "../../gate/types.ts";
import type { CatchUp, Job, Question } from "../../protocol/job.ts";
import { MB } from "../../protocol/limits.ts";
import { Bench } from "../../workbench/index.ts";

/** What the host owns and a worker keeps a copy of. Whatever is missing is asked for, so any worker can take any job. */

type Ask = (question: Question) => Promise<unknown>;

const MAX_GATES = 32;
const MAX_BENCH_BYTES = 256 * MB;
/** What a workbench or a change costs, beyond the bytes of its files. */
const OVERHEAD_BYTES = 1024;

const gates = new Map<string, Gate>();
/** Least recently used first. */
const benches = new Map<string, { bench: Bench; version: number; bytes: number }>();
let benchBytes = 0;

/** Undefined if the run was cancelled meanwhile. */
export async function gateFor({ policy }: Job, ask: Ask): Promise<Gate | undefined> {
  const known = gates.get(policy);
  if (known) return known;
  const spec = await ask({ kind: "policy" });
  if (!spec) return undefined;
  const gate = compileGate(spec as GateSpec);
  if (gates.size >= MAX_GATES) gates.clear();
  gates.set(policy, gate);
  return gate;
}

/** It may be newer than the job asks for. The host then finds the conflict, as it would for a parallel run. */
export async function benchFor({ id, version }: NonNullable<Job["workbench"]>, ask: Ask): Promise<Bench> {
  const copy = benches.get(id) ?? { bench: new Bench(), version: 0, bytes: OVERHEAD_BYTES };
  const catchUp =
    copy.version < version ? ((await ask({ kind: "changes", since: copy.version })) as CatchUp) : undefined;
  forget(id);
  if (catchUp && catchUp.version > copy.version) {
    if (catchUp.whole) Object.assign(copy, { bench: new Bench(), bytes: OVERHEAD_BYTES });
    copy.bench.apply(catchUp.changes);
    copy.version = catchUp.version;
    for (const { after } of catchUp.changes) {
      copy.bytes += OVERHEAD_BYTES + (after && "bytes" in after ? after.size : 0);
    }
  }
  for (const oldest of benches.keys()) {
    if (benchBytes + copy.bytes <= MAX_BENCH_BYTES) break;
    forget(oldest);
  }
  benches.set(id, copy);
  benchBytes += copy.bytes;
  return copy.bench;
}

function forget(id: string): void {
  benchBytes -= benches.get(id)?.bytes ?? 0;
  benches.delete(id);
}
