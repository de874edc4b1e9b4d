import { once } from "node:events";
import type { Command } from "commander";
import { portNumber } from "../arguments.ts";
import { report } from "../output.ts";
import { withRuntime } from "../session.ts";

export function register(program: Command): void {
  program
    .command("review")
    .description("serve a page, on this machine only, on which to read, trim, commit and undo plans")
    .option("--port <port>", "the port (default: any free one)", portNumber)
    .action(({ port = 0 }: { port?: number }, command: Command) =>
      withRuntime(
        command,
        async (runtime, interrupt) => {
          const { serveReview } = await import("../../review/server.ts");
          await using server = await serveReview(runtime, port);
          const { url } = server;
          report({ ok: true, url }, () => [url, "Whoever has this address can commit. Ctrl-C stops the server."]);
          if (!interrupt.aborted) await once(interrupt, "abort");
        },
        // The person is at the page, not at this terminal.
        { approve: undefined },
      ),
    );
}
