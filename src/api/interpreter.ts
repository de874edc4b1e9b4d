import { GUEST_ROOT } from "../protocol/changes.ts";
import { misuse } from "../protocol/errors.ts";
import type { OpenCore } from "../run/core.ts";
import { withoutThrowing } from "../run/transcript.ts";
import type { Interpreter, InterpreterOptions } from "../run/types.ts";
import type { WorkbenchHandle } from "../workbench/workbench.ts";
import { following } from "./following.ts";
import { checkArguments } from "./schemas.ts";

export function openInterpreter(core: OpenCore, options: InterpreterOptions, workbench: WorkbenchHandle): Interpreter {
  const { actor = "script", env, args: argv } = options;
  const cells = core.openCells();
  const close = (): Promise<void> => cells.close();
  return {
    workbench,
    run: (...args) =>
      core.hold(async () => {
        checkArguments("interpreter.run", args);
        const [{ code, input, limits, signal, onOutput, context = options.context }] = args;
        if (limits?.memoryMb !== undefined)
          misuse("interpreter.run: give memoryMb to interpreter(), for all its cells.");
        const task = core.startTask({ actor, workbench, limits: options.limits, context });
        const program = { kind: "snippet", path: `${GUEST_ROOT}/[cell]`, source: code } as const;
        const cell = { program, input, argv, env, limits, signal, onOutput: onOutput && withoutThrowing(onOutput) };
        // The merge waits for the cell's turn, so that cells keep their order.
        const execute: typeof task.execute = (run) => following(core, task.workbench, () => task.execute(run));
        return task.finish(await cells.run({ execute }, cell));
      }),
    close,
    [Symbol.asyncDispose]: close,
  };
}
