import path from "node:path";
import process from "node:process";
import { immediate, now } from "../../kernel/loop.ts";
import { host, load } from "../../kernel.ts";
import { SuiteContext, TestContext } from "./context.ts";
import { type Emit, Tally } from "./events.ts";
import { Flags } from "./flags.ts";
import { throwerOf } from "./owners.ts";
import { reportChildren } from "./results.ts";
import { selection } from "./selection.ts";
import { type Harness, Test } from "./tree.ts";
import { CHILD_VARIABLE, eventLine } from "./wire.ts";

const STUCK = "Promise resolution is still pending but the event loop has already resolved";

interface Outlet {
  emit: Emit;
  close(tally: Tally, durationMs: number, notes: string[]): void;
}

let root: Test | undefined;

/** The parent counts for itself. A test may replace `process.stdout.write`, so events go around it. */
function toParent(): Outlet {
  const emit: Emit = (type, data) => host("run", "write", 1, eventLine({ type, data }));
  return {
    emit,
    close({ success, counts }, duration_ms, notes) {
      for (const message of notes) emit("test:diagnostic", { nesting: 0, message, level: "info" });
      emit("test:summary", { success, counts, duration_ms, file: process.argv[1] });
    },
  };
}

function toReporters(flags: Flags): Outlet {
  const { eventStream, report } = load("node/test/report");
  const { stream, emit } = eventStream();
  const reported = report(stream, flags);
  return {
    emit,
    close(tally, durationMs, notes) {
      tally.close(durationMs, notes);
      stream.push(null);
      if (flags.has("--test-force-exit")) reported.then(() => process.exit());
    },
  };
}

function start(): Test {
  const flags = new Flags(process.execArgv);
  const isChild = process.env[CHILD_VARIABLE] !== undefined;
  const outlet = isChild ? toParent() : toReporters(flags);
  const tally = new Tally(outlet.emit);
  const startedAt = now();
  const harness: Harness = {
    emit: tally.emit,
    running: [],
    isLeftOut: selection(flags, isChild),
    contextFor: (test) => new (test.type === "suite" ? SuiteContext : TestContext)(test),
    progress() {
      if (reportChildren(top) && top.state === "running") immediate(whenIdle);
    },
  };
  const options = { timeout: Number(flags.all("--test-timeout").at(-1)) || undefined };
  const top = new Test(harness, { parent: undefined, type: "test", name: "<root>", options, place: {} });
  top.state = "running";

  /** The file's `after` hooks may be what lets the event loop drain, so they cannot wait for that. */
  async function whenIdle(): Promise<void> {
    if (!reportChildren(top)) return;
    await top.runHooks(top.hooks.after.splice(0));
    if (!flags.has("--test-force-exit")) return;
    finish();
    if (isChild) process.exit();
  }

  function finish(): void {
    if (top.state === "ended") return;
    const hookError = top.error;
    top.end(STUCK);
    if (hookError && !top.children.some(({ error }) => error === hookError)) {
      const details = { duration_ms: 0, type: "test", error: hookError };
      tally.emit("test:fail", { name: process.argv[1] ?? top.name, nesting: 0, details });
    }
    if (!tally.success) process.exitCode = 1;
    process.off("uncaughtException", blame);
    outlet.close(tally, now() - startedAt, top.notes);
  }

  function blame(error: unknown, origin: string): void {
    const thrower = throwerOf(error);
    const test = thrower ? (thrower.owner as Test | undefined) : harness.running.at(-1);
    if (test?.state !== "running" || test === top) noteStray(error, origin, test === top ? undefined : test);
    else {
      // The test that is under way is only a guess, which must not excuse another test's error.
      if (!thrower && test.mayFail) noteStray(error, origin);
      test.interrupt(error, origin);
    }
  }

  function noteStray(error: unknown, origin: string, test?: Test): void {
    if (top.children.every(({ state }) => state === "waiting")) throw error;
    const { file = "", line, column } = test?.place ?? {};
    const [source, outcome] = test
      ? [
          `Test "${test.name}" at ${path.relative("", file)}:${line}:${column}`,
          `and would have caused the test to fail, but instead triggered an ${origin} event`,
        ]
      : ["A resource", `which triggered an ${origin} event, caught by the test runner`];
    top.notes.push(
      `Error: ${source} generated asynchronous activity after the test ended. This activity created the error "${error}" ${outcome}.`,
    );
    tally.success = false;
  }

  process.on("uncaughtException", blame);
  process.on("beforeExit", () => {
    if (top.hooks.after.length > 0 && reportChildren(top)) immediate(whenIdle);
    else finish();
  });
  return top;
}

/** The root of this process's tests. The first call starts the report. */
export function rootTest(): Test {
  root ??= start();
  return root;
}
