import { Bash } from "just-bash/browser";
import { GUEST_ROOT } from "../../protocol/changes.ts";
import { host } from "../kernel.ts";
import { shellFiles } from "./bash/files.ts";

/** Runs a command line in a shell that is only an interpreter: it starts no process, and is given no `fetch`. */
export default async function runShell({ command }: { command: string }): Promise<void> {
  const shell = new Bash({
    fs: shellFiles,
    cwd: GUEST_ROOT,
    env: { HOME: "/tmp", TMPDIR: "/tmp" },
    // It would patch globals to protect a host, and the isolate has none to protect.
    defenseInDepth: false,
  });
  const { stdout, stderr, exitCode } = await shell.exec(command, { rawScript: true });
  host("run", "write", 1, stdout);
  host("run", "write", 2, stderr);
  if (exitCode !== 0) host("run", "exit", exitCode);
}
