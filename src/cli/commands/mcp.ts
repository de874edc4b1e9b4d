import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import type { Command } from "commander";
import { misuse } from "../../protocol/errors.ts";
import { wholeNumber } from "../arguments.ts";
import { withRuntime } from "../session.ts";

interface Flags {
  as: string;
  readOnly?: boolean;
  interpreter?: boolean;
  resume?: string | true;
  timeout?: number;
  memory?: number;
}

/** Clients often start a server in the home folder or in `/`, where a model could read all that the user has. */
function refuseWideFolder(folder: string): void {
  const home = fs.existsSync(os.homedir()) ? fs.realpathSync.native(os.homedir()) : path.parse(folder).root;
  if (!path.join(home, "/").startsWith(path.join(folder, "/"))) return;
  const what = folder === home ? "is your home folder" : "holds your home folder";
  misuse(`The server was started in ${folder}, which ${what}. Name the project to serve with --root.`);
}

export function register(program: Command): void {
  program
    .command("mcp")
    .description("serve run_code, bash, the file tools and show_plan to an MCP client, over stdio")
    .option("--as <actor>", "who the client is, to the policy", "model")
    .option("--read-only", "let the client look, and change nothing")
    .option("--interpreter", "let run_code keep its variables and imports from call to call")
    .option("--resume [plan]", "go on from a plan (default: this actor's newest that waits, if there is one)")
    .option("--timeout <ms>", "how long one call may run (default: 120000)", wholeNumber)
    .option("--memory <mb>", "how much memory one call may use (default: 1024)", wholeNumber)
    .hook("preAction", (command) => {
      if (command.optsWithGlobals().root === undefined) refuseWideFolder(process.cwd());
    })
    .action(({ as: actor, readOnly, interpreter, resume, timeout, memory }: Flags, command: Command) =>
      withRuntime(
        command,
        async (runtime, interrupt) => {
          const from = resume === true ? (await runtime.plans()).find((plan) => plan.actor === actor)?.id : resume;
          const workbench = from === undefined ? undefined : runtime.workbench({ from });
          return (await import("../../mcp/server.ts")).serveMcp(
            runtime,
            { actor, readOnly, interpreter, workbench },
            interrupt,
          );
        },
        // Standard input carries the protocol, so nobody can be asked there.
        { warm: true, approve: undefined, limits: { timeoutMs: timeout, memoryMb: memory } },
      ),
    );
}
