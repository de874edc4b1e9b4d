// Rows that compare safeworld with itself, at two sizes.
import type { JobName } from "../growth.ts";
import { inChild } from "../measure.ts";
import type { Row } from "./row.ts";

const TENFOLD = 12;
/** What "about the same" is taken to mean. */
const SAME = 1.25;

/** `at` gives each quantity's value at one size, and each quantity may grow by the factor `atMost`. */
function twoSizes<Quantity extends string>(
  title: string,
  [small, large, noun]: [number, number, string],
  units: Record<Quantity, string>,
  atMost: number,
  at: (size: number) => Promise<Record<Quantity, number>>,
): Row {
  const quantities = Object.keys(units) as Quantity[];
  const label = (quantity: string, size: number): string => `${quantity}, ${size.toLocaleString("en")} ${noun}`;
  return {
    title,
    targets: quantities.map((quantity) => ({ of: label(quantity, large), over: label(quantity, small), atMost })),
    async *measure() {
      for (const size of [small, large]) {
        const values = await at(size);
        for (const quantity of quantities)
          yield { name: label(quantity, size), value: values[quantity], unit: units[quantity] };
      }
    },
  };
}

function tenfold(job: JobName, small: number, noun: string = job): Row {
  const units = { time: "ms", memory: "MB" };
  return twoSizes(`Ten times the ${job}`, [small, small * 10, noun], units, TENFOLD, (size) =>
    inChild("growth.ts", "cost", [job, size]),
  );
}

function phases(shape: string): Row {
  const units = { parse: "ms", validate: "ms", resolve: "ms", plan: "ms" };
  return twoSizes(`Workflow phases: ${shape}`, [1000, 10_000, "steps"], units, TENFOLD, (steps) =>
    inChild("workflow.ts", "measurePhases", [shape, steps]),
  );
}

export const SIZES: Record<string, Row> = {
  "tenfold-files": tenfold("files", 1000),
  "tenfold-bytes": tenfold("bytes", 5, "MB"),
  "tenfold-rules": tenfold("rules", 1000),
  "tenfold-agents": tenfold("agents", 100),
  "tenfold-steps": tenfold("steps", 1000),
  crowded: twoSizes("A crowded workspace", [0, 100_000, "files"], { cold: "ms", warm: "ms" }, SAME, (files) =>
    inChild("disk.ts", "startMs", [files]),
  ),
  pending: twoSizes("A busy workbench", [10, 10_000, "changes"], { run: "ms" }, SAME, async (changes) => ({
    run: await inChild<number>("disk.ts", "measurePending", [changes]),
  })),
  "phases-chain": phases("chain"),
  "phases-wide": phases("wide"),
  "phases-files": phases("files"),
};
