import { echoText } from "../../../commands/shared/echo.ts";
import { printfText } from "../../../commands/shared/printf.ts";
import { runTest } from "../../../commands/shared/test.ts";
import { type Bytes, Failure, parseOptions, refuse } from "../../../lib/command.ts";
import { assign, targetNamed } from "../assign.ts";
import { testShell } from "../conditions.ts";
import { runExternal } from "../external.ts";
import { locate } from "../programs.ts";
import type { Shell } from "../shell.ts";
import { BUILTIN_SYNTAX, type Builtin, type Call, notAName, runBuiltin } from "./builtin.ts";
import { DECLARATIONS } from "./declare.ts";
import { DIRECTORIES } from "./directories.ts";
import { FLOW } from "./flow.ts";
import { JOBS } from "./jobs.ts";
import { READERS } from "./read.ts";
import { SETTINGS } from "./settings.ts";

const KEYWORDS =
  "! [[ ]] { } case coproc do done elif else esac fi for function if in select then time until while".split(" ");

/** What a name could run, first what it does run. */
function meanings(shell: Shell, name: Bytes): { kind: string; path?: Bytes }[] {
  const path = locate(shell.files, shell.variables.get("PATH"), name);
  const kinds = [
    KEYWORDS.includes(name) && "keyword",
    shell.functions.has(name) && "function",
    BUILTINS.has(name) && "builtin",
  ];
  return [...kinds.flatMap((kind) => (kind ? [{ kind }] : [])), ...(path ? [{ kind: "file", path }] : [])];
}

async function type(shell: Shell, call: Call): Promise<number> {
  const { options, operands } = parseOptions(call, { kind: "-t", path: "-p", onlyPath: "-P" }, BUILTIN_SYNTAX);
  let status = 0;
  for (const name of operands) {
    const found = meanings(shell, name).find(({ path }) => path || !options.onlyPath);
    if (!found) status = 1;
    if (options.kind || options.path || options.onlyPath) {
      const answer = options.kind ? found?.kind : found?.path;
      if (answer) await shell.print(`${answer}\n`);
    } else if (!found) shell.warn(`${call.name}: ${name}: not found`);
    else if (found.kind === "function" && shell.stream(1).channel.kind !== "device")
      refuse(`${call.name}: printing a function`, "Use type -t.");
    else await shell.print(`${name} is ${found.path ?? `a shell ${found.kind}`}\n`);
  }
  return status;
}

const test: Builtin = (shell, call) =>
  runTest(shell.files, call, (operator, operand) => testShell(shell, operator, operand));

const LOOKUPS: Record<string, Builtin> = {
  type,

  async command(shell, call) {
    const { options, operands } = parseOptions(call, { path: "-v", describe: "-V", standard: "-p" }, BUILTIN_SYNTAX);
    if (options.describe) return type(shell, { name: "command", args: operands });
    const [name, ...args] = operands;
    if (name === undefined) return 0;
    if (options.path) {
      const found = operands.flatMap((each) =>
        meanings(shell, each)
          .slice(0, 1)
          .map(({ path }) => `${path ?? each}\n`),
      );
      return found.length > 0 ? shell.print(found.join("")) : 1;
    }
    const builtin = BUILTINS.get(name);
    return builtin ? runBuiltin(shell, builtin, { name, args }) : runExternal(shell, { name, args });
  },

  builtin(shell, { args: [name = ":", ...args] }) {
    const builtin = BUILTINS.get(name);
    if (!builtin) throw new Failure(`${name}: not a shell builtin`);
    return runBuiltin(shell, builtin, { name, args });
  },

  hash(shell, call) {
    const { options, operands } = parseOptions(call, { forget: "-r" }, BUILTIN_SYNTAX);
    if (operands.length === 0 && !options.forget) refuse("hash with no name");
    const missing = operands.filter((name) => meanings(shell, name).length === 0);
    for (const name of missing) shell.warn(`hash: ${name}: not found`);
    return Number(missing.length > 0);
  },
};

const PRINTERS: Record<string, Builtin> = {
  echo: (shell, { args }) => shell.print(echoText(args, shell.mode.isSh ? "sh" : shell.options.has("xpg_echo"))),

  async printf(shell, call) {
    const { options, operands } = parseOptions(call, { variable: "-v=" }, BUILTIN_SYNTAX);
    const { text, problems } = printfText(operands, (name) => shell.variables.get(name));
    for (const problem of problems) shell.warn(`printf: ${problem}`);
    if (options.variable === undefined) await shell.print(text);
    else {
      const target = await targetNamed(shell, options.variable);
      if (!target) throw notAName(options.variable);
      assign(shell, { ...target, value: text.replace(/\0.*/s, "") });
    }
    return Number(problems.length > 0);
  },
};

export const BUILTINS: ReadonlyMap<Bytes, Builtin> = new Map(
  [{ test, "[": test }, DECLARATIONS, DIRECTORIES, FLOW, JOBS, LOOKUPS, PRINTERS, READERS, SETTINGS].flatMap(
    Object.entries,
  ),
);
