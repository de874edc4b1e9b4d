import type { Test } from "./tree.ts";

/** Tests may end in any order, and are reported in the order in which they were declared. */

interface Progress {
  /** The first child that is not yet reported. */
  next: number;
  reported: number;
  isAnnounced: boolean;
}

const progress = new WeakMap<Test, Progress>();

function progressOf(test: Test): Progress {
  if (!progress.has(test)) progress.set(test, { next: 0, reported: 0, isAnnounced: false });
  return progress.get(test) as Progress;
}

/** Reports all that is ready below `parent`. True if that is everything. */
export function reportChildren(parent: Test): boolean {
  const state = progressOf(parent);
  for (; state.next < parent.children.length; state.next++) {
    const child = parent.children[state.next] as Test;
    if (child.state === "left out") continue;
    if (!reportChildren(child) || child.state !== "ended") return false;
    report(child, ++state.reported);
  }
  return true;
}

function report(test: Test, testNumber: number): void {
  const { harness, nesting, name, place, error, options } = test;
  for (const above of test.lineage.filter((above) => !progressOf(above).isAnnounced)) {
    progressOf(above).isAnnounced = true;
    harness.emit("test:start", { nesting: above.nesting, name: above.name, ...above.place });
  }
  const count = progressOf(test).reported;
  if (count > 0) harness.emit("test:plan", { nesting: nesting + 1, count, ...place });
  const expectFailure = test.expectedFailure && (test.expectedFailure.label || true);
  const directive = Object.entries({ skip: options.skip, todo: options.todo, expectFailure }).find(
    ([, reason]) => reason,
  );
  const details = { duration_ms: test.durationMs, type: test.type, ...(error && { error }) };
  const data = { name, nesting, testNumber, details, ...place, ...(directive && { [directive[0]]: directive[1] }) };
  harness.emit("test:complete", { ...data, details: { ...details, passed: !error } });
  harness.emit(error ? "test:fail" : "test:pass", data);
  for (const message of test.notes) harness.emit("test:diagnostic", { nesting, message, level: "info", ...place });
}
