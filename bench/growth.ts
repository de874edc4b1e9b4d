// One job at a given size, for comparison with the same job at ten times that.
import assert from "node:assert/strict";
import { writeAgents } from "./agents.ts";
import { embedded } from "./contestants/safeworld.ts";
import { medianMs, timed } from "./measure.ts";
import { addedMb } from "./memory.ts";
import { library, openRuntime, scratch, succeeded } from "./product.ts";
import { Referee } from "./trial.ts";
import { SHAPES, workflowOf } from "./workflow.ts";
import { files, largeFile, placeFor, WORKLOADS, type Workload } from "./workloads.ts";

/** Sets a job up. What it gives back does the job once, and reports its milliseconds. */
type Job = (size: number, cleanup: AsyncDisposableStack) => Promise<() => Promise<number>>;

function script(workloadOf: (size: number) => Workload): Job {
  return async (size, cleanup) => {
    const workload = workloadOf(size);
    const contestant = await embedded(placeFor(workload), cleanup);
    // Starts the sandbox, whose memory is not the job's.
    await new Referee(contestant, WORKLOADS.empty).sample();
    const referee = new Referee(contestant, workload);
    return () => referee.sample();
  };
}

const JOBS = {
  files: script(files),
  bytes: script(largeFile),

  /** Compiles a policy, and asks about each of its rules. */
  async rules(size) {
    const { createGate } = await library();
    const grants = Array.from({ length: size }, (_, n) => ({ actor: `agent${n % 100}`, action: "fs.read", n }));
    const rules = grants.map(({ n, ...rest }) => ({ ...rest, resource: `part${n}/**`, verdict: "allow" as const }));
    const requests = grants.map(({ n, ...rest }) => ({ ...rest, resource: `part${n}/notes.md` }));
    return async () => {
      const { result, ms } = await timed(() => {
        const gate = createGate({ rules });
        return requests.every((request) => gate.check(request).verdict === "allow");
      });
      assert(result);
      return ms;
    };
  },

  /** Loads a folder of agents, and waits until each has ticked. */
  async agents(size, cleanup) {
    const runtime = cleanup.use(await openRuntime());
    writeAgents(runtime.root, size);
    succeeded(await runtime.run({ code: "0" }));
    return async () => {
      const started = performance.now();
      const everyoneTicked = new AbortController();
      const ticked = new Set<string>();
      let ms = Number.NaN;
      const loop = await runtime.loop("bots", {
        onTick({ agent, error }) {
          assert(!error, error?.message);
          if (ticked.add(agent).size < size || everyoneTicked.signal.aborted) return;
          ms = performance.now() - started;
          everyoneTicked.abort();
        },
      });
      await loop.run({ signal: everyoneTicked.signal });
      assert.equal(ticked.size, size);
      return ms;
    };
  },

  async steps(size, cleanup) {
    const runtime = cleanup.use(await openRuntime(scratch({ "chain.yon": workflowOf(size, SHAPES.chain) })));
    succeeded(await runtime.run({ code: "0" }));
    return async () => (await timed(async () => succeeded(await runtime.run({ file: "chain.yon" })))).ms;
  },
} satisfies Record<string, Job>;

export type JobName = keyof typeof JOBS;

/** The memory is what the first go adds to the peak, since garbage from many would hide the job's own need. */
export async function cost(job: JobName, size: number): Promise<{ time: number; memory: number }> {
  await using cleanup = new AsyncDisposableStack();
  const sample = await JOBS[job](size, cleanup);
  return { memory: await addedMb(sample), time: await medianMs(sample) };
}
