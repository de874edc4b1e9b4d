import process from "node:process";
import { immediate, now } from "../../kernel/loop.ts";
import { host, load } from "../../kernel.ts";
import { SuiteContext, TestContext } from "./context.ts";
import { type Emit, Tally } from "./events.ts";
import { Flags } from "./flags.ts";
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

  /** An error has no context here, so it fails the test that is under way. */
  function blame(error: unknown, origin: string): void {
    const latest = harness.running.at(-1);
    if (latest) latest.interrupt(error, origin);
    else noteStray(error, origin);
  }

  function noteStray(error: unknown, origin: string): void {
    if (top.children.every(({ state }) => state === "waiting")) throw error;
    top.notes.push(
      `Error: A resource generated asynchronous activity after the test ended. This activity created the error "${error}" which triggered an ${origin} event, caught by the test runner.`,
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
