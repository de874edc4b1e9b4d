// Rows in which several contestants run the same script.
import type { Caller, Manner } from "../calls.ts";
import { inChild } from "../measure.ts";
import type { ContestantName, WorkloadName } from "../trial.ts";
import { contest, faster, type Row, type Target, within } from "./row.ts";

const EVERYONE: ContestantName[] = [
  "safeworld",
  "node",
  "run",
  "@utcp/code-mode",
  "quickjs-emscripten",
  "just-bash",
  "secure-exec",
];
const WITH_FLOOR: ContestantName[] = [...EVERYONE, "floor"];
const WAYS_IN: ContestantName[] = ["safeworld", "MCP", "command line", "new node process"];
/** MCP gives a model only the ends of a long output. */
const WHOLE_OUTPUT = WAYS_IN.filter((name) => name !== "MCP");
const INTERPRETERS: ContestantName[] = ["safeworld", "interpreter", "MCP", "MCP interpreter"];
const WARM_AND_NEW: ContestantName[] = ["safeworld", "new node process"];
const QUEUE: ContestantName[] = ["safeworld", "queue"];
const UNITS = { latency: "ms", throughput: "runs/s" };
/** isolated-vm asks for this of the process that loads it. */
const FLAGS: Partial<Record<ContestantName, string[]>> = { "@utcp/code-mode": ["--no-node-snapshot"] };

function race(
  title: string,
  workload: WorkloadName,
  targets: Target[] = [],
  contestants = EVERYONE,
  kind: keyof typeof UNITS = "latency",
): Row {
  return {
    title,
    targets,
    measure: contest(contestants, UNITS[kind], (name) => inChild("trial.ts", kind, [name, workload], FLAGS[name])),
  };
}

const CALLERS: Caller[] = ["safeworld", "run", "@utcp/code-mode"];

function calling(title: string, manner: Manner, targets: Target[] = []): Row {
  return {
    title,
    targets,
    measure: contest(CALLERS, "ms", (name) => inChild("calls.ts", "calls", [name, manner], FLAGS[name])),
  };
}

export const RACES: Record<string, Row> = {
  empty: race("Empty", "empty", [faster("run", 10), faster("@utcp/code-mode", 5)], WITH_FLOOR),
  throughput: race(
    "Empty, eight at once",
    "empty",
    [{ of: "safeworld", over: "run", atLeast: 8 }],
    WITH_FLOOR,
    "throughput",
  ),
  small: race("Read one file, write one", "small", [faster("just-bash", 8)]),
  compute: race(
    "Compute",
    "compute",
    [within("node", 1.2), faster("run", 4), faster("quickjs-emscripten", 4), faster("just-bash", 4)],
    WITH_FLOOR,
  ),
  maps: race("Compute, with Maps and short strings", "maps", [within("node", 1.2)], WITH_FLOOR),
  files: race("Files", "files", [within("node", 1.2), faster("secure-exec", 10), faster("just-bash", 10)], WITH_FLOOR),
  calls: calling("1,000 host calls, together", "together", [faster("run", 2), faster("@utcp/code-mode", 2)]),
  "calls-in-turn": calling("1,000 host calls, one after another", "in turn"),
  "package-typescript": race("Import typescript", "package-typescript", [faster("new node process", 1)], WARM_AND_NEW),
  "package-zod": race("Import zod", "package-zod", [faster("new node process", 1)], WARM_AND_NEW),
  promises: race("500 files, with promises", "promises"),
  large: race("One file of 50 MB", "large", [within("node", 2)], WITH_FLOOR),
  streams: race("Stream and hash 10 MB", "streams", [within("node", 1.5)], WITH_FLOOR),
  typescript: race("500 lines of TypeScript", "typescript"),
  console: race("Print 10,000 lines", "console", [within("node", 1.5)], WITH_FLOOR),
  "ways-small": race("Each way in: read one file, write one", "small", [], WAYS_IN),
  "ways-large": race("Each way in: Files", "files", [], WAYS_IN),
  "ways-compute": race("Each way in: Compute", "compute", [], WAYS_IN),
  "ways-bytes": race("Each way in: one file of 50 MB", "large", [], WAYS_IN),
  "ways-streams": race("Each way in: stream and hash 10 MB", "streams", [], WAYS_IN),
  "ways-package": race("Each way in: import zod", "package-zod", [], WAYS_IN),
  "ways-shell": race("Each way in: a pipeline over 500 files", "pipeline", [], WAYS_IN),
  "ways-children": race("Each way in: ten children", "children", [], WAYS_IN),
  "ways-tests": race("Each way in: `node --test` on 50 files", "tests", [], WAYS_IN),
  "ways-wasm": race("Each way in: SQLite's WebAssembly package", "wasm", [], WAYS_IN),
  "ways-console": race("Each way in: print 10,000 lines", "console", [], WHOLE_OUTPUT),
  "ways-sqlite": race("Each way in: 20,000 rows in SQLite", "sqlite", [], WAYS_IN),
  "ways-python": race("Each way in: Python", "python", [], WAYS_IN),
  "ways-interpreter": race("Each way in: an interpreter reads one file and writes one", "small", [], INTERPRETERS),
  "queue-latency": race("Through the queue: Empty", "empty", [], QUEUE),
  "queue-throughput": race("Through the queue: Empty, eight at once", "empty", [], QUEUE, "throughput"),
};
