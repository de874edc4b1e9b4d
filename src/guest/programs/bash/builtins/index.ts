import { echoText } from "../../commands/shared/echo.ts";
import { printfText } from "../../commands/shared/printf.ts";
import { runTest } from "../../commands/shared/test.ts";
import { locate } from "../../path.ts";
import { type Bytes, Failure, programNames, refuse } from "../../system.ts";
import { assign, targetNamed } from "../assign.ts";
import { testShell } from "../conditions.ts";
import { expandGlob } from "../expand/globs.ts";
import { runExternal } from "../external.ts";
import type { Shell } from "../shell.ts";
import { type Builtin, type Call, notAName, optionsOf, runBuiltin } from "./builtin.ts";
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
  const { options, operands } = optionsOf(call, { kind: "-t", path: "-p", onlyPath: "-P", all: "-a" });
  const isTerse = options.kind || options.path || options.onlyPath;
  let status = 0;
  for (const name of operands) {
    const found = meanings(shell, name).filter(({ path }) => path || !options.onlyPath);
    if (found.length === 0) status = 1;
    if (found.length === 0 && !isTerse) shell.warn(`${call.name}: ${name}: not found`);
    for (const { kind, path } of options.all ? found : found.slice(0, 1)) {
      const answer = options.kind ? kind : isTerse ? path : `${name} is ${path ?? `a shell ${kind}`}`;
      if (kind === "function" && !isTerse && shell.stream(1).channel.kind !== "device")
        refuse(`${call.name}: printing a function`, "Use type -t.");
      if (answer) await shell.print(`${answer}\n`);
    }
  }
  return status;
}

const test: Builtin = (shell, call) =>
  runTest(shell.files, call, (operator, operand) => testShell(shell, operator, operand));

const LOOKUPS: Record<string, Builtin> = {
  type,

  async command(shell, call) {
    const { options, operands } = optionsOf(call, { path: "-v", describe: "-V", standard: "-p" });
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

  compgen(shell, call) {
    const table = {
      builtins: "-b",
      commands: "-c",
      keywords: "-k",
      variables: "-v",
      glob: "-G=",
      action: "-A=",
    } as const;
    const { options, operands } = optionsOf(call, table);
    const { commands, glob, action } = options;
    if (action !== undefined && action !== "function") refuse(`compgen: the action ${action}`);
    const names = [
      options.builtins || commands ? [...BUILTINS.keys()].sort() : [],
      action || commands ? [...shell.functions.keys()].sort() : [],
      options.keywords || commands ? KEYWORDS : [],
      options.variables ? shell.variables.names() : [],
      commands ? programNames() : [],
    ].flatMap((group) => group.filter((name) => name.startsWith(operands[0] ?? "")));
    const paths = glob ? expandGlob(shell, [{ kind: "expanded", text: glob }]) : [];
    const found = [...names, ...paths.filter((path) => shell.files.find(path, false))];
    return found.length > 0 ? shell.print(`${found.join("\n")}\n`) : 1;
  },

  hash(shell, call) {
    const { options, operands } = optionsOf(call, { forget: "-r" });
    if (operands.length === 0 && !options.forget) refuse("hash with no name");
    const missing = operands.filter((name) => meanings(shell, name).length === 0);
    for (const name of missing) shell.warn(`hash: ${name}: not found`);
    return Number(missing.length > 0);
  },
};

const PRINTERS: Record<string, Builtin> = {
  echo: (shell, { args }) => shell.print(echoText(args, shell.mode.isSh ? "sh" : shell.options.has("xpg_echo"))),

  async printf(shell, call) {
    // A format that starts with dashes is a common slip, after which bash goes on.
    const unknown = /^-(?!-$)[^v]/s.exec(call.args[0] ?? "");
    if (unknown)
      throw new Failure(`${unknown[0]}: invalid option\nprintf: usage: printf [-v var] format [arguments]`, 2);
    const { options, operands } = optionsOf(call, { variable: "-v=" });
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
