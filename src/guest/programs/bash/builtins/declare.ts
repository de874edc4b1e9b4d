import { dollarQuoted } from "../../commands/shared/escapes.ts";
import { type Bytes, Failure, refuse } from "../../system.ts";
import { keyOf } from "../arithmetic.ts";
import { ShellArray } from "../arrays.ts";
import { assign, type Expanded, expandAssignment, targetNamed } from "../assign.ts";
import { ShellError } from "../control.ts";
import type { Shell } from "../shell.ts";
import { parseAssignment } from "../syntax.ts";
import { asArray, type Variable } from "../variables.ts";
import { type Builtin, type Call, notAName, optionsOf } from "./builtin.ts";

const LETTERS: Record<string, string> = { export: "fnp", readonly: "aAp" };
const ATTRIBUTES = "ilnrux";

const doubleQuoted = (value: Bytes): Bytes => dollarQuoted(value) ?? `"${value.replace(/["$\\`]/g, "\\$&")}"`;

function flagsOf({ value, flags }: Variable): string {
  const kind = value instanceof ShellArray ? (value.isAssociative ? "A" : "a") : "";
  return kind + [..."inrxlu"].filter((letter) => flags.includes(letter)).join("");
}

function describe(name: Bytes, variable: Variable): Bytes {
  const { value } = variable;
  const start = `declare -${flagsOf(variable) || "-"} ${name}`;
  if (value === undefined) return `${start}\n`;
  return `${start}=${value instanceof ShellArray ? describeArray(value) : doubleQuoted(value)}\n`;
}

export function describeArray(value: ShellArray): Bytes {
  const items = value
    .keys()
    .map(
      (key) =>
        `[${/^[\w%+,./:=\x80-\xff-]+$/.test(key) ? key : doubleQuoted(key)}]=${doubleQuoted(value.get(key) as Bytes)}`,
    );
  return `(${items.join(" ")}${value.isAssociative && items.length > 0 ? " " : ""})`;
}

/** Runs `action` on each item. One that fails is reported, and the rest still run. */
async function each<Item>(
  shell: Shell,
  command: Bytes,
  items: Iterable<Item>,
  action: (item: Item) => unknown,
): Promise<number> {
  let status = 0;
  for (const item of items) {
    try {
      await action(item);
    } catch (thrown) {
      if (!(thrown instanceof Failure || (thrown instanceof ShellError && !thrown.isFatal))) throw thrown;
      shell.warn(thrown instanceof ShellError && command in LETTERS ? thrown.message : `${command}: ${thrown.message}`);
      status = 1;
    }
  }
  return status;
}

async function declare(shell: Shell, { name: command, args, assignments }: Call): Promise<number> {
  if (command === "local" && !shell.isInFunction) throw new Failure("can only be used in a function");
  let [on, off, first] = [{ export: "x", readonly: "r" }[command] ?? "", "", 0];
  for (let arg = args[0]; arg !== undefined && /^[-+]./.test(arg); arg = args[first]) {
    first++;
    if (arg === "--") break;
    const unknown = [...arg.slice(1)].find((letter) => !(LETTERS[command] ?? `aAfFgp${ATTRIBUTES}`).includes(letter));
    if (unknown) refuse(`${command}: the option -${unknown}`);
    if (arg[0] === "-") on += arg.slice(1);
    else off += arg.slice(1);
  }
  if (command === "export" && on.includes("n")) [on, off] = [on.replace(/[nx]/g, ""), "x"];
  const names = args.slice(first);
  if (/[fF]/.test(on)) return declareFunctions(shell, command, names, on, off);
  if (names.length === 0 && on === "") refuse(`${command} with no name`, "Use declare -p.");
  if (names.includes("-") && command === "local") refuse("local -", "Run the function's body in a subshell.");
  if (on.includes("p") || names.length === 0) return print(shell, command, names, on.replace("p", ""));
  const where = command in LETTERS ? undefined : on.includes("g") ? "global" : "local";

  return each(shell, command, names.entries(), async ([index, text]) => {
    const wanted = assignments?.[first + index] ?? (await fromText(shell, text, /a/i.test(on)));
    const { variables } = shell;
    const changesReference = (on + off).includes("n");
    const isNewLocal = where === "local" && shell.isInFunction;
    const variable = variables.own(
      changesReference || isNewLocal ? wanted.name : variables.resolve(wanted.name),
      where,
    );
    if (variable.flags.includes("r") && (wanted.value !== undefined || off.includes("r")))
      throw new ShellError(`${wanted.name}: readonly variable`);
    const setFlags = (added: string): void => {
      const dropped = off + (added.includes("l") ? "u" : "") + (added.includes("u") ? "l" : "");
      variable.flags = [...ATTRIBUTES]
        .filter((letter) => (variable.flags + added).includes(letter) && !dropped.includes(letter))
        .join("");
    };
    if (/a/i.test(on) && asArray(variable, on.includes("A")).isAssociative !== on.includes("A")) {
      const [from, to] = on.includes("A") ? ["indexed", "associative"] : ["associative", "indexed"];
      throw new Failure(`${wanted.name}: cannot convert ${from} to ${to} array`);
    }
    setFlags(on.replace("r", ""));
    if (on.includes("n") && typeof wanted.value === "string") variable.value = wanted.value;
    else if (wanted.value !== undefined) assign(shell, wanted as Expanded);
    setFlags(on);
  });
}

/** An argument that was quoted or expanded, so that the parser did not see an assignment in it. */
async function fromText(
  shell: Shell,
  text: Bytes,
  isArray: boolean,
): Promise<Pick<Expanded, "name"> & Partial<Expanded>> {
  const [, left = "", plus, value] = /^([^=[+]*(?:\[.*?\])?)(?:(\+?)=(.*))?$/s.exec(text) ?? [];
  const compound = isArray && value?.startsWith("(") ? parseAssignment(text) : undefined;
  if (compound) return expandAssignment(shell, compound);
  const target = await targetNamed(shell, left);
  if (!target) throw notAName(text);
  return { ...target, appends: plus === "+", value };
}

function print(shell: Shell, command: Bytes, names: readonly Bytes[], letters: string): Promise<number> {
  const { variables } = shell;
  const hasLetters = (name: Bytes): boolean =>
    [...letters].every((letter) => flagsOf(variables.find(name) as Variable).includes(letter));
  return each(shell, command, names.length > 0 ? names : variables.names().filter(hasLetters), (name) => {
    const computed = variables.value(name);
    const variable = variables.find(name) ?? (computed === undefined ? undefined : { value: computed, flags: "" });
    if (!variable) throw new Failure(`${name}: not found`);
    return shell.print(describe(name, variable));
  });
}

async function declareFunctions(
  shell: Shell,
  command: Bytes,
  names: readonly Bytes[],
  on: string,
  off: string,
): Promise<number> {
  const { functions } = shell;
  if ((on + off).includes("x") && names.length > 0) {
    return each(shell, command, names, async (name) => {
      const defined = functions.get(name);
      if (!defined) throw new Failure(`${name}: not a function`);
      functions.set(name, { ...defined, isExported: on.includes("x") });
    });
  }
  const found = names.length > 0 ? names.filter((name) => functions.has(name)) : [...functions.keys()].sort();
  // With the output thrown away, this only asks whether the functions exist.
  if (!on.includes("F") && found.length > 0 && shell.stream(1).channel.kind !== "device") {
    refuse(`${command}: printing a function`, "Use declare -F, or export -f.");
  }
  for (const name of found)
    await shell.print(
      names.length > 0 ? `${name}\n` : `declare -f${functions.get(name)?.isExported ? "x" : ""} ${name}\n`,
    );
  return Number(found.length < names.length);
}

function unset(shell: Shell, call: Call): Promise<number> {
  const { options, operands } = optionsOf(call, { functions: "-f", variables: "-v", references: "-n" });
  const { variables } = shell;
  return each(shell, "unset", operands, async (text) => {
    const target = options.functions ? undefined : await targetNamed(shell, text);
    if (!target && options.variables) throw notAName(text);
    const name = target && (options.references ? target.name : variables.resolve(target.name));
    const variable = name === undefined ? undefined : variables.find(name);
    if (!name || !variable) return options.variables || shell.functions.delete(text);
    if (variable.flags.includes("r")) throw new Failure(`${name}: cannot unset: readonly variable`);
    if (target?.subscript === undefined) return variables.unset(name);
    const array = asArray(variables.own(name));
    const isAll = !array.isAssociative && /^[@*]$/.test(target.subscript);
    for (const key of isAll ? array.keys() : [keyOf(shell, name, target.subscript)]) {
      if (key === undefined) throw new Failure(`[${target.subscript}]: bad array subscript`);
      array.delete(key);
    }
  });
}

export const DECLARATIONS: Record<string, Builtin> = {
  declare,
  typeset: declare,
  local: declare,
  export: declare,
  readonly: declare,
  unset,
};
