import { type Bytes, systemError } from "../../lib/command.ts";
import { runProgram } from "./programs.ts";
import type { Shell } from "./shell.ts";

/** Runs a program for the shell, and reports it as bash does if there is none. */
export async function runExternal(
  shell: Shell,
  { name, args }: { name: Bytes; args: readonly Bytes[] },
): Promise<number> {
  try {
    return await runProgram(shell, [name, ...args], shell.variables.environment());
  } catch (thrown) {
    const { code, message } = systemError(thrown);
    const isUnknown = code === "ENOENT" && !name.includes("/");
    shell.warn(`${name}: ${isUnknown ? "command not found" : message}`);
    if (isUnknown) shell.session.notify(`${name}: command not found`, shell.descriptors.get(2));
    return code === "ENOENT" ? 127 : 126;
  }
}
