import { ABORTED, type ErrorCode, type Failure, misuse } from "../protocol/errors.ts";
import { noRunUsage } from "../protocol/usage.ts";
import type { Sandbox } from "../sandbox/types.ts";
import { CellChannel } from "./cell-channel.ts";
import type { Task } from "./task.ts";
import type { Outcome } from "./types.ts";

type CellRun = Parameters<Task["execute"]>[0];

const FROM_OUTSIDE: (ErrorCode | undefined)[] = ["SANDBOX_CRASHED", "SANDBOX_UNAVAILABLE", "ABORTED"];

/** Runs cells one after another in one isolate. If that is lost, one call says so, and the next begins anew. */
export class CellRunner {
  readonly #sandbox: Sandbox;
  readonly #onClose: () => void;
  #channel: CellChannel;
  #last: Promise<unknown> = Promise.resolve();
  #isClosed = false;

  constructor(sandbox: Sandbox, onClose: () => void) {
    this.#onClose = onClose;
    this.#sandbox = sandbox;
    this.#channel = new CellChannel(sandbox);
  }

  run(task: Pick<Task, "execute">, cell: CellRun): Promise<Outcome> {
    if (this.#isClosed) misuse("The interpreter is closed.");
    const { signal } = cell;
    return new Promise((resolve, reject) => {
      const withdraw = (): void => resolve(notRun(ABORTED));
      if (signal?.aborted) return withdraw();
      signal?.addEventListener("abort", withdraw);
      this.#last = this.#last.then(() => {
        signal?.removeEventListener("abort", withdraw);
        return this.#runNow(task, cell).then(resolve, reject);
      });
    });
  }

  /** Ends the cell under way, and those that wait, with `ABORTED`. */
  async close(): Promise<void> {
    this.#isClosed = true;
    this.#onClose();
    await this.#channel.close();
    await this.#last;
  }

  async #runNow(task: Pick<Task, "execute">, run: CellRun): Promise<Outcome> {
    if (this.#isClosed || run.signal?.aborted) return notRun(ABORTED);
    const channel = this.#channel;
    const { loss, hasState } = channel;
    if (loss !== undefined) {
      this.#channel = new CellChannel(this.#sandbox);
      if (hasState) return notRun(lost("so this cell did not run", loss));
    }
    const outcome = await task.execute({ ...run, interpreter: this.#channel });
    this.#channel.conclude(outcome.ok);
    // The loss may have come first, and been noticed only now.
    const isFromOutside = FROM_OUTSIDE.includes(outcome.error?.code) && !run.signal?.aborted && !this.#isClosed;
    if (!hasState || channel.loss === undefined || !isFromOutside) return outcome;
    this.#channel = new CellChannel(this.#sandbox);
    return { ...outcome, ok: false, error: lost("before this cell had ended", channel.loss) };
  }
}

function lost(when: string, why: string): Failure {
  const what = `The interpreter was lost, with its variables and imports, ${when}.`;
  return { code: "INTERPRETER_LOST", message: `${what} ${why} The next cell starts a new one, on the same files.` };
}

function notRun(error: Failure): Outcome {
  return { ok: false, error, value: null, stdout: "", stderr: "", exitCode: 1, refusals: [], usage: noRunUsage() };
}
