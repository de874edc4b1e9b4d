/** What a test run tells its reporters. */

export interface Location {
  file?: string;
  line?: number;
  column?: number;
}

export interface TestFailure extends Error {
  code: string;
  failureType: string;
}

export interface EventData extends Location {
  nesting: number;
  name?: string;
  message?: string;
  level?: string;
  count?: number;
  testNumber?: number;
  skip?: string | boolean;
  todo?: string | boolean;
  expectFailure?: string | boolean;
  details?: { duration_ms: number; type: "test" | "suite"; error?: TestFailure; passed?: boolean };
}

export interface TestEvent {
  type: `test:${string}`;
  data: EventData;
}

export type Emit = (type: TestEvent["type"], data: object) => void;

const CANCELLED = ["cancelledByParent", "testAborted", "testTimeoutFailure"];

export function failure(cause: unknown, failureType: string): TestFailure {
  const message = (cause as Error | undefined)?.message ?? cause;
  const error = new Error(typeof message === "string" ? message : "test failed");
  error.stack = `Error [ERR_TEST_FAILURE]: ${error.message}`;
  return Object.assign(error, { code: "ERR_TEST_FAILURE", failureType, cause });
}

/** Counts results as they pass on to `emit`, and ends the report with the totals. */
export class Tally {
  readonly counts = { tests: 0, failed: 0, passed: 0, cancelled: 0, skipped: 0, todo: 0, topLevel: 0, suites: 0 };
  success = true;
  readonly #emit: Emit;

  constructor(emit: Emit) {
    this.#emit = emit;
  }

  readonly emit: Emit = (type, data) => {
    if (type === "test:pass" || type === "test:fail") this.#count(data as EventData);
    this.#emit(type, data);
  };

  #count(data: EventData): void {
    const { counts } = this;
    const error = data.details?.error;
    if (data.nesting === 0) data.testNumber = ++counts.topLevel;
    if (error && !data.todo && !data.skip) this.success = false;
    if (data.details?.type === "suite") {
      counts.suites++;
      return;
    }
    const outcome = !error ? "passed" : CANCELLED.includes(error.failureType) ? "cancelled" : "failed";
    counts[data.skip ? "skipped" : data.todo ? "todo" : outcome]++;
    counts.tests++;
  }

  close(duration_ms: number, notes: string[] = []): void {
    const { counts, success } = this;
    const { tests, suites, passed: pass, failed: fail, cancelled, skipped, todo } = counts;
    const totals = Object.entries({ tests, suites, pass, fail, cancelled, skipped, todo, duration_ms });
    this.#emit("test:plan", { nesting: 0, count: counts.topLevel });
    for (const message of [...notes, ...totals.map((total) => total.join(" "))]) {
      this.#emit("test:diagnostic", { nesting: 0, message, level: "info" });
    }
    this.#emit("test:summary", { success, counts, duration_ms });
  }
}
