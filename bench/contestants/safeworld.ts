import { spawn } from "node:child_process";
import { once } from "node:events";
import os from "node:os";
import type { RunResult, Runtime, RuntimeOptions } from "../../src/index.ts";
import { freePort } from "../../test/support/ports.ts";
import { command, node, openRuntime, succeeded } from "../product.ts";
import { type Contestant, exportingModule, type Open, printedAnswer, printingModule } from "./contestant.ts";

export async function embedded(options: RuntimeOptions, cleanup: AsyncDisposableStack): Promise<Contestant> {
  const runtime = cleanup.use(await openRuntime(options));
  return running(runtime, runtime);
}

export const interpreter: Open = async (place, cleanup) => {
  const runtime = cleanup.use(await openRuntime(place));
  return running(runtime, cleanup.use(runtime.interpreter()));
};

function running(runtime: Runtime, runner: { run(options: { code: string }): Promise<RunResult> }): Contestant {
  let latest: RunResult | undefined;
  return {
    async run(script) {
      latest = succeeded(await runner.run({ code: exportingModule(script) }));
      return latest;
    },
    written: async () => (latest?.plan ? runtime.patch(latest.plan.id) : ""),
  };
}

export const commandLine: Open = async (place) => ({
  run: async (script) => JSON.parse(node(command(place, "run", "-", "--json"), place.root, exportingModule(script))),
  written: async () => node(command(place, "show", "--patch"), place.root),
});

export const mcp =
  (...flags: string[]): Open =>
  async (place, cleanup) => {
    const { Client } = await import("@modelcontextprotocol/client");
    const { StdioClientTransport } = await import("@modelcontextprotocol/client/stdio");
    const client = new Client({ name: "bench", version: "1" });
    await client.connect(
      new StdioClientTransport({ command: process.execPath, args: command(place, "mcp", ...flags) }),
    );
    cleanup.defer(() => client.close());
    return {
      async run(script) {
        const { content } = await client.callTool({ name: "run_code", arguments: { code: printingModule(script) } });
        return printedAnswer(content.map((part) => (part.type === "text" ? part.text : "")).join(""));
      },
      written: async () => node(command(place, "show", "--patch"), place.root),
    };
  };

/** Resolves when the program has printed `ready`. */
async function serve(program: string, args: string[], ready: string, cleanup: AsyncDisposableStack): Promise<void> {
  const child = spawn(program, args, { cwd: os.tmpdir(), stdio: ["ignore", "pipe", "inherit"] });
  await once(child, "spawn").catch((error) => {
    throw new Error(`needs ${program} on PATH (${error.code})`);
  });
  const exited = once(child, "exit");
  cleanup.defer(async () => void (child.kill() && (await exited)));
  await new Promise<void>((resolve, reject) => {
    child.stdout.on("data", (chunk) => chunk.includes(ready) && resolve());
    exited.then(([status]) => reject(new Error(`${program} ended with ${status}`)));
  });
}

/** One Redis on loopback and one worker, each a process of its own. */
export const queued: Open = async (place, cleanup) => {
  const port = await freePort();
  const queue = `redis://127.0.0.1:${port}`;
  await serve("redis-server", ["--bind", "127.0.0.1", "--port", `${port}`, "--save", ""], "Ready", cleanup);
  await serve(process.execPath, command(place, "worker", "--queue", queue), "Serving", cleanup);
  return embedded({ ...place, queue }, cleanup);
};
