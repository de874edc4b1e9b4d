import fs from "node:fs";
import { Command, CommanderError, Option } from "commander";
import { type HeadStart, offerHeadStart } from "../api/head-start.ts";
import { packageFile } from "../util/package.ts";
import { printable } from "../util/printable.ts";
import { namedValues, oneFile, wholeNumber } from "./arguments.ts";
import { register as agents } from "./commands/agents.ts";
import { register as check } from "./commands/check.ts";
import { register as commit } from "./commands/commit.ts";
import { register as doctor } from "./commands/doctor.ts";
import { register as log } from "./commands/log.ts";
import { register as loop } from "./commands/loop.ts";
import { register as mcp } from "./commands/mcp.ts";
import { register as plans } from "./commands/plans.ts";
import { register as policy } from "./commands/policy.ts";
import { register as review } from "./commands/review.ts";
import { register as run } from "./commands/run.ts";
import { register as tryPlan } from "./commands/try.ts";
import { register as worker } from "./commands/worker.ts";
import { reportThrown } from "./failure.ts";
import { report } from "./output.ts";

/** In the order that help lists them. */
const COMMANDS = [run, check, plans, tryPlan, commit, review, log, loop, policy, agents, mcp, worker, doctor];

const RUN_CODE = ["run", "loop", "mcp"];

const EPILOGUE = `
A first session:
  safeworld run tidy.mjs    run a script; the folder does not change
  safeworld show            read what it would change
  safeworld commit PLAN     apply that
  safeworld undo PLAN       put everything back

Exit status: 0 done, 1 the run failed, 2 bad usage or an invalid file, 3 a commit, undo or rebase was refused.`;

// A reader that has seen enough, such as `head`, is no fault, and must not cut a commit short.
for (const stream of [process.stdout, process.stderr]) {
  stream.on("error", (error: NodeJS.ErrnoException) => {
    if (error.code !== "EPIPE") throw error;
  });
}

let help = "";
const program = new Command("safeworld")
  .description("Run untrusted code on a real folder. All that it leaves is a plan, which you review, commit and undo.")
  .version(JSON.parse(fs.readFileSync(packageFile("package.json"), "utf8")).version)
  .option("--root <dir>", "the workspace (default: the current folder)")
  .option("--state <dir>", "where plans and history are kept (default: ~/.local/state/safeworld)")
  .option("--ledger-mb <mb>", "the size past which old history is forgotten (default: 1024)", wholeNumber)
  .option("--policy <file>", "the whole grant (default: read the workspace, and propose any write)", oneFile)
  .option("--servers <file>", "MCP servers whose tools scripts and agents may use, as mcpServers JSON", oneFile)
  .addOption(new Option("--bubblewrap <mode>", "confine the sandbox process").choices(["auto", "required", "off"]))
  .option("--packages <dir>", "a folder that holds node_modules, from which scripts may import")
  .option("--mount <path=dir>", "a folder that scripts may read, such as /data=./reference; repeatable", namedValues)
  .option("--json", "print one JSON document")
  .addHelpText("after", EPILOGUE)
  .configureHelp({ showGlobalOptions: true })
  .configureOutput({
    writeOut: (text) => {
      help += text;
    },
    outputError: (text, write) => write(printable(text)),
  })
  .showHelpAfterError("Add --help to see the usage.")
  .exitOverride();
for (const register of COMMANDS) register(program);
for (const command of program.commands.filter((command) => RUN_CODE.includes(command.name()))) {
  command.option("--queue <url>", "send runs to `safeworld worker` processes through this Redis or Valkey");
}

export async function main(headStart: HeadStart | undefined): Promise<void> {
  offerHeadStart(headStart);
  try {
    await program.parseAsync();
  } catch (thrown) {
    const askedForHelp = thrown instanceof CommanderError && thrown.exitCode === 0;
    if (askedForHelp) report({ ok: true, text: help }, () => [help.trimEnd()]);
    else reportThrown(thrown, program.args[0]);
  }
}
