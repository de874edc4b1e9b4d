import type isolatedVm from "isolated-vm";
import { EVAL, IMPORTER } from "../../protocol/insertions.ts";
import { CONTEXT_UNITS, GIVEN, type VmCalls } from "../../protocol/vm-calls.ts";
import { clock } from "../process/board.ts";
import { prepareScript } from "../vm/scripts.ts";
import type { GuestProcess } from "./process.ts";

/** These are not units, because a unit is strict code, and so would be all that it evaluates. */
const EVALUATOR = `function (ºcode, ${GIVEN}, ${IMPORTER}) { ${EVAL}.begin(); return eval(ºcode); }`;
const OPEN = `const door = () => door.task(); door.evaluator = ${EVALUATOR}; return door;`;

/** `$0` boots the kernel, which takes away what could outlive the run. So it must run before the guest gets anything. */
const NEW_CONTEXT = `
  const made = { global: globalThis, names: Object.getOwnPropertyNames(globalThis), console, Reflect };
  let callOut;
  const { load } = $0((...args) => callOut(...args));
  made.connect = (given) => ((callOut = given), load);
  made.units = { ${CONTEXT_UNITS.map((name, index) => `"${name}": $${index + 1}`)} };
  made.evaluator = $${CONTEXT_UNITS.length + 1};
  return made;`;

const BY_REFERENCE = { result: { reference: true } } as const;
const OURS = { filename: "safeworld:vm" };
const TIMED_OUT = "Script execution timed out.";

/** `stopsAt` gives the time at which the process must next be stopped. */
export function vmService(process: GuestProcess, stopsAt: () => number): VmCalls {
  const { isolate, realm } = process;
  let door: isolatedVm.Reference | undefined;
  let deadline = Number.POSITIVE_INFINITY;
  process.onEnd(() => door?.release());
  return {
    prepare: (code, order) => prepareScript(process, code, order),
    context() {
      const context = isolate.createContextSync();
      try {
        const units = ["kernel", ...CONTEXT_UNITS].map((name) =>
          realm.unit(name).runSync(context, { reference: true }),
        );
        const evaluator = context.evalSync(`(${EVALUATOR})`, { ...OURS, reference: true });
        const values = [...units, evaluator].map((reference) => reference.derefInto({ release: true }));
        return context
          .evalClosureSync(NEW_CONTEXT, values, { ...OURS, ...BY_REFERENCE })
          .derefInto({ release: true }) as never;
      } finally {
        context.release();
      }
    },
    open() {
      door ??= process.context.evalClosureSync(OPEN, [], { ...OURS, ...BY_REFERENCE });
      return door.derefInto() as never;
    },
    enter(timeoutMs) {
      const outer = deadline;
      const own = clock() + (Number(timeoutMs) || Number.POSITIVE_INFINITY);
      // The clock of each call that this one is inside has stopped, so this one keeps their time too.
      deadline = Math.min(own, outer, stopsAt());
      try {
        door?.applySync(undefined, [], { timeout: Math.max(1, Math.ceil(deadline - clock())) });
        return "done";
      } catch (error) {
        if ((error as Error | undefined)?.message !== TIMED_OUT) throw error;
        return deadline === own ? "timed out" : "a caller timed out";
      } finally {
        deadline = outer;
      }
    },
  };
}
