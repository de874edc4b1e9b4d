import { type Bytes, Failure, type OptionTable, type Parsed, parseOptions } from "../../system.ts";
import type { Expanded } from "../assign.ts";
import type { Shell } from "../shell.ts";

export interface Call {
  name: Bytes;
  args: readonly Bytes[];
  /** For `declare` and its kin: the arguments that were written as assignments, each at its own index. */
  assignments?: readonly (Expanded | undefined)[];
}

export type Builtin = (shell: Shell, call: Call) => number | Promise<number>;

export function runBuiltin(shell: Shell, builtin: Builtin, call: Call): number | Promise<number> {
  const report = (thrown: unknown): number => {
    if (!(thrown instanceof Failure)) throw thrown;
    shell.warn(`${call.name}: ${thrown.message}`);
    return thrown.status;
  };
  try {
    const status = builtin(shell, call);
    return typeof status === "number" ? status : status.catch(report);
  } catch (thrown) {
    return report(thrown);
  }
}

/** A builtin's options end at its first operand. */
export function optionsOf<const Table extends OptionTable>(call: Call, table: Table): Parsed<Table> {
  return parseOptions(call, table, { inOrder: true, usageStatus: 2 });
}

export function numberOf(text: Bytes, problem = "numeric argument required"): number {
  if (!/^\s*[-+]?\d+\s*$/.test(text)) throw new Failure(`${text}: ${problem}`, 1);
  return Number(text);
}

export const notAName = (text: Bytes): Failure => new Failure(`\`${text}': not a valid identifier`);
