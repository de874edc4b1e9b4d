import { dollarQuoted } from "../../commands/shared/escapes.ts";
import { applyMode } from "../../commands/shared/modes.ts";
import { type Bytes, Failure, refuse } from "../../system.ts";
import { applyOptions, SET_OPTIONS, SHOPT_OPTIONS, setOption } from "../options.ts";
import type { Shell } from "../shell.ts";
import { tracedWord } from "../trace.ts";
import { isName } from "../variables.ts";
import { type Builtin, type Call, notAName, numberOf, optionsOf } from "./builtin.ts";
import { describeArray } from "./declare.ts";

function getopts(shell: Shell, { args: [letters = "", name = "", ...given] }: Call): number {
  if (!isName(name)) throw notAName(name);
  const { variables, optionOffset } = shell;
  const args = given.length > 0 ? given : shell.positional;
  let index = Math.max(Number(variables.get("OPTIND")) || 1, 1);
  const arg = args[index - 1] ?? "";
  const answer = (found: string, value?: string, nextOffset = 1): void => {
    variables.set(name, found);
    if (value === undefined) variables.unset("OPTARG");
    else variables.set("OPTARG", value);
    variables.set("OPTIND", `${index}`);
    shell.optionOffset = nextOffset;
  };
  if (arg === "--" || !/^-./.test(arg)) {
    if (arg === "--") index++;
    answer("?");
    return 1;
  }
  const [letter, rest] = [arg.charAt(optionOffset), arg.slice(optionOffset + 1)];
  const isKnown = letter !== ":" && letters.includes(letter);
  const takesValue = isKnown && letters.includes(`${letter}:`);
  if (takesValue || rest === "") index++;
  const value = takesValue ? rest || args[index - 1] : undefined;
  if (value !== undefined && rest === "") index++;
  const nextOffset = takesValue || rest === "" ? 1 : optionOffset + 1;
  if (isKnown && takesValue === (value !== undefined)) answer(letter, value, nextOffset);
  else if (letters[0] === ":") answer(isKnown ? ":" : "?", letter, nextOffset);
  else {
    const problem = isKnown ? "option requires an argument" : "illegal option";
    if (variables.get("OPTERR") !== "0") shell.printError(`${shell.name}: ${problem} -- ${letter}\n`);
    answer("?", undefined, nextOffset);
  }
  return 0;
}

function describeOption({ options }: Shell, name: string, asCommand: boolean): Bytes {
  const isOn = options.has(name);
  if (!asCommand) return `${name.padEnd(15)}\t${isOn ? "on" : "off"}\n`;
  return SET_OPTIONS.has(name) ? `set ${isOn ? "-" : "+"}o ${name}\n` : `shopt -${isOn ? "s" : "u"} ${name}\n`;
}

function listVariables(shell: Shell): number | Promise<number> {
  const lines = shell.variables.names().map((name) => {
    const value = shell.variables.value(name);
    if (value === undefined) return "";
    return `${name}=${typeof value === "string" ? (dollarQuoted(value) ?? (value && tracedWord(value))) : describeArray(value)}\n`;
  });
  return shell.print(lines.join(""));
}

export const SETTINGS: Record<string, Builtin> = {
  getopts,

  set(shell, { args }) {
    if (args.length === 0) return listVariables(shell);
    if (args.length === 1 && (args[0] === "-o" || args[0] === "+o")) {
      const names = [...SET_OPTIONS.keys()].sort();
      return shell.print(names.map((name) => describeOption(shell, name, args[0] === "+o")).join(""));
    }
    const { rest } = applyOptions(shell, "set", args);
    if (rest.length > 0) shell.positional = rest.slice(rest[0] === "--" || rest[0] === "-" ? 1 : 0);
    return 0;
  },

  async shopt(shell, call) {
    const table = { set: "-s", unset: "-u", quiet: "-q", print: "-p" };
    const { options, operands } = optionsOf(call, { ...table, ofSet: "-o" });
    if (operands.length === 0) refuse("shopt with no name", `It has ${SHOPT_OPTIONS.join(", ")}.`);
    for (const name of operands) {
      const isKnown = options.ofSet ? SET_OPTIONS.has(name) : SHOPT_OPTIONS.includes(name);
      if (!isKnown) refuse(`shopt: the option ${name}`, `It has ${SHOPT_OPTIONS.join(", ")}.`);
      if (options.set || options.unset) setOption(shell, name, options.set === true);
      else if (!options.quiet) await shell.print(describeOption(shell, name, options.print === true));
    }
    return Number(!options.unset && !operands.every((name) => shell.options.has(name)));
  },

  shift(shell, { args: [given = "1"] }) {
    const count = numberOf(given);
    if (count < 0) throw new Failure(`${given}: shift count out of range`);
    if (count > shell.positional.length) return 1;
    shell.positional = shell.positional.slice(count);
    return 0;
  },

  umask(shell, call) {
    const [mode] = optionsOf(call, {}).operands;
    if (mode === undefined) return shell.print(`${shell.umask.toString(8).padStart(4, "0")}\n`);
    const allowed = applyMode(mode, ~shell.umask & 0o777, { umask: 0, isDirectory: true });
    if (allowed === undefined) throw new Failure(`${mode}: invalid mode`);
    shell.umask = (/^\d/.test(mode) ? allowed : ~allowed) & 0o777;
    return 0;
  },

  // Bash expands no alias in a script, so a definition has no effect.
  alias: (_, { args }) => (args.length > 0 && args.every((arg) => arg.includes("=")) ? 0 : refuse("Listing aliases")),
  unalias: () => 0,
};
