import type { Command } from "commander";
import { wholeNumber } from "../arguments.ts";
import { withRuntime } from "../session.ts";

interface Flags {
  as: string;
  readOnly?: boolean;
  timeout?: number;
  memory?: number;
}

export function register(program: Command): void {
  program
    .command("mcp")
    .description("serve run_code, bash, the file tools and show_plan to an MCP client, over stdio")
    .option("--as <actor>", "who the client is, to the policy", "model")
    .option("--read-only", "let the client look, and change nothing")
    .option("--timeout <ms>", "how long one call may run (default: 10000)", wholeNumber)
    .option("--memory <mb>", "how much memory one call may use (default: 256)", wholeNumber)
    .action(({ as: actor, readOnly, timeout, memory }: Flags, command: Command) =>
      withRuntime(
        command,
        async (runtime, interrupt) =>
          (await import("../../mcp/server.ts")).serveMcp(runtime, { actor, readOnly }, interrupt),
        // Standard input carries the protocol, so nobody can be asked there.
        { warm: true, approve: undefined, limits: { timeoutMs: timeout, memoryMb: memory } },
      ),
    );
}
