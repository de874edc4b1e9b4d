import type { Process } from "../system.ts";
import { echoText } from "./shared/echo.ts";
import { expectOperands } from "./shared/operands.ts";
import { printfText } from "./shared/printf.ts";
import { runTest, testUnary } from "./shared/test.ts";

/** The shell's builtins as programs, for `xargs`, `env` and `find -exec` to run. */

export async function echo({ args, stdout }: Process): Promise<void> {
  await stdout.write(echoText(args, false));
}

export async function printf(process: Process): Promise<void> {
  const operands = process.args.slice(Number(process.args[0] === "--"));
  expectOperands(process, operands, 1);
  const { text, problems } = printfText(operands, (name) => process.env.get(name));
  await process.stdout.write(text);
  for (const problem of problems) process.fail(problem);
}

export function test(process: Process): Promise<number> {
  return runTest(process.files, process, (operator, operand) => testUnary(process.files, operator, operand));
}

const succeed = (): number => 0;
const fail = (): number => 1;

export { fail as false, succeed as sync, succeed as true };
