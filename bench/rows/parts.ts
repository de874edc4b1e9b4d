// Rows for the parts of safeworld that do something other than run one script.
import type { FloorFigures, ScheduleFigures } from "../agents.ts";
import { inChild, QUICK } from "../measure.ts";
import type { PackageRatios } from "../packages.ts";
import { contest, faster, figure, namedTimes, type Row, within } from "./row.ts";

function gate(actors: number, lead: number): Row {
  return {
    title: `Gate check, ${(actors * 10).toLocaleString("en")} rules`,
    targets: [faster("casl", lead)],
    measure: contest(["safeworld", "casl", "casbin", "cedar"], "ns", (name) =>
      inChild("gate.ts", "checkNs", [actors, name]),
    ),
  };
}

function programs(title: string, measurement: string, lead: number): Row {
  return {
    title,
    targets: [faster("node", lead)],
    measure: contest(["safeworld", "node"], "ms", (name) => inChild("processes.ts", measurement, [name])),
  };
}

export const PARTS: Record<string, Row> = {
  startup: {
    title: "`safeworld run`, whole process",
    targets: [within("node -e 0", 3.5)],
    async *measure() {
      yield figure("safeworld", "ms", inChild("disk.ts", "commandMs", []));
      yield figure("node -e 0", "ms", inChild("disk.ts", "bareNodeMs", []));
      yield figure("floor", "ms", inChild("disk.ts", "commandMs", ["floor"]));
    },
  },
  packages: {
    title: "A script on an npm package, whole process, over Node's time",
    targets: [
      { of: "first run", atMost: 2 },
      { of: "second run", atMost: 1.5 },
    ],
    async *measure() {
      const { first, second, floor } = await inChild<PackageRatios>("packages.ts", "packageRatios", []);
      yield { name: "first run", value: first, unit: "x" };
      yield { name: "second run", value: second, unit: "x" };
      yield { name: "floor", value: floor, unit: "x" };
    },
  },
  commit: {
    title: "Commit 2,000 files",
    targets: [within("write and flush in turn", 2)],
    async *measure() {
      yield figure("safeworld", "ms", inChild("disk.ts", "commitMs", []));
      for (const order of ["in turn", "at once"])
        yield figure(`write and flush ${order}`, "ms", inChild("disk.ts", "directWriteMs", [order]));
    },
  },
  "gate-10": gate(1, 3),
  "gate-1000": gate(100, 5),
  interpreter: {
    title: "An interpreter's call",
    targets: [faster("Empty", 3)],
    measure: namedTimes(() => inChild("interpreter.ts", "timeCalls", [])),
  },
  grep: {
    title: "grep, 10,000 files",
    targets: [within("node", 2)],
    measure: namedTimes(() => inChild("grep.ts", "timeGrep", [10_000])),
  },
  shell: {
    title: "A shell pipeline over 2,000 files",
    targets: [within("bash", 3), faster("just-bash", 2)],
    measure: contest(["safeworld", "bash", "just-bash", "floor"], "ms", (name) =>
      inChild("shell.ts", "timePipeline", [name]),
    ),
  },
  child: programs("Starting a child `node`", "timeChild", 10),
  "node-test": programs("`node --test` on 50 files", "timeTests", 2),
  wasm: {
    title: "A query in SQLite's WebAssembly package",
    targets: [within("node", 1.2)],
    measure: contest(["safeworld", "node"], "ms", (name) => inChild("wasm.ts", "timeWasm", [name])),
  },
  python: {
    title: "A warm start of `python3`",
    targets: [{ of: "safeworld", atMost: 300 }],
    async *measure() {
      yield figure("safeworld", "ms", inChild("wasm.ts", "timePython", []));
    },
  },
  schedule: {
    title: "1,000 agents on one-second timers",
    targets: [
      { of: "ticks made", atLeast: 95 },
      { of: "memory", atMost: 2048 },
    ],
    async *measure() {
      const [agents, seconds] = [1000, QUICK ? 3 : 10];
      const found = await inChild<ScheduleFigures>("agents.ts", "measureSchedule", [agents, seconds]);
      yield { name: "loading", value: found.loadMs, unit: "ms" };
      yield { name: "ticks made", value: found.kept * 100, unit: "%" };
      yield { name: "median lateness", value: found.lateMs.median, unit: "ms" };
      yield { name: "p99 lateness", value: found.lateMs.p99, unit: "ms" };
      yield { name: "memory", value: found.memoryMb, unit: "MB" };
      const share = await inChild<number>("agents.ts", "measureCommand", [agents, seconds]);
      yield { name: "ticks made by `safeworld loop`, from a cold start", value: share * 100, unit: "%" };
      const floor = await inChild<FloorFigures>("agents.ts", "measureFloor", [agents, seconds]);
      yield { name: "the floor's ticks", value: floor.kept * 100, unit: "%" };
      yield { name: "the floor's memory", value: floor.memoryMb, unit: "MB" };
    },
  },
  parallel: {
    title: "Eight independent steps of 100 ms",
    targets: [{ of: "safeworld", atMost: 200 }],
    async *measure() {
      yield figure("safeworld", "ms", inChild("workflow.ts", "measureParallelSteps", []));
    },
  },
};
