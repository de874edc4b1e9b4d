import { dollarQuoted } from "../commands/shared/escapes.ts";
import { type Bytes, systemError } from "../system.ts";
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
    const mark = name.startsWith("\xef\xbb\xbf") ? " (the name starts with a byte order mark)" : "";
    shell.warn(`${dollarQuoted(name) ?? name}: ${isUnknown ? "command not found" : message}${mark}`);
    return code === "ENOENT" ? 127 : 126;
  }
}
