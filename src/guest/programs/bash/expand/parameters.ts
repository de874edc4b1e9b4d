import type { ParameterDefaultOperation, ParameterExpansionPart, ParameterSliceOperation, Word } from "unbash";
import { type Bytes, characters, isAscii } from "../../system.ts";
import { evaluate, keyOf } from "../arithmetic.ts";
import { ShellArray } from "../arrays.ts";
import { ShellError } from "../control.ts";
import { optionLetters } from "../options.ts";
import type { Shell } from "../shell.ts";
import { parseWord } from "../syntax.ts";
import { isName } from "../variables.ts";
import { changeFor } from "./operators.ts";
import { type Expand, joined, type Segment, separatorsOf } from "./segments.ts";

interface Parameter {
  name: Bytes;
  key?: Bytes;
  /** A parameter that is not set has none. */
  values: readonly Bytes[];
  list?: "@" | "*";
}

function scalar(shell: Shell, name: Bytes): Bytes | undefined {
  if (name.length > 1 || /\w/.test(name)) {
    if (!/^\d/.test(name)) return shell.variables.get(name);
    return Number(name) === 0 ? shell.name : shell.positional[Number(name) - 1];
  }
  if (name === "-") return optionLetters(shell);
  return { "?": shell.status, "#": shell.positional.length, $: shell.mode.pid, "!": shell.lastJobPid }[
    name
  ]?.toString();
}

const oneOrNone = (value: Bytes | undefined): Bytes[] => (value === undefined ? [] : [value]);

function named(shell: Shell, name: Bytes): Parameter {
  if (name === "@" || name === "*") return { name, values: shell.positional, list: name };
  return { name, values: oneOrNone(scalar(shell, name)) };
}

function arrayOf(shell: Shell, name: Bytes): ShellArray {
  const value = shell.variables.value(name);
  return value instanceof ShellArray ? value : new ShellArray(false, oneOrNone(value));
}

const isWhole = (index: Word | undefined): boolean => index?.text === "@" || index?.text === "*";

async function lookUp(
  shell: Shell,
  { parameter: name, index }: ParameterExpansionPart,
  expand: Expand,
): Promise<Parameter> {
  if (!index) return named(shell, name);
  if (isWhole(index)) return { name, values: arrayOf(shell, name).values(), list: index.text as "@" | "*" };
  const key = keyOf(shell, name, joined(await expand(shell, index)));
  if (key === undefined) shell.warn(`${name}: bad array subscript`);
  return { name, key, values: key === undefined ? [] : oneOrNone(shell.variables.get(name, key)) };
}

/** `${!…}`: names, keys, or the parameter that this one's value names. */
async function indirect(shell: Shell, part: ParameterExpansionPart, expand: Expand): Promise<Parameter> {
  const { parameter: name, index, operation } = part;
  const { variables } = shell;
  if (operation?.type === "Names") {
    const values = variables.names().filter((each) => each.startsWith(name) && variables.value(each) !== undefined);
    return { name, values, list: operation.operator };
  }
  if (isWhole(index)) return { name, values: arrayOf(shell, name).keys(), list: index?.text as "@" | "*" };
  if (variables.find(name)?.flags.includes("n")) return { name, values: [variables.resolve(name)] };
  const [target] = (await lookUp(shell, part, expand)).values;
  if (target === undefined && isName(name)) throw new ShellError(`${name}: invalid indirect expansion`);
  if (target === undefined) return { name, values: [] };
  if (!/^(?:[A-Za-z_]\w*(?:\[.+\])?|\d+|[-@*#?$!])$/s.test(target))
    throw new ShellError(`${target}: invalid variable name`);
  return lookUp(shell, parseWord(`\${${target}}`).parts?.[0] as ParameterExpansionPart, expand);
}

function checkIsSet(shell: Shell, { name, key, values, list }: Parameter): void {
  if (values.length > 0 || list || !shell.options.has("nounset")) return;
  throw new ShellError(
    `${isName(name) ? name : `$${name}`}${key === undefined ? "" : `[${key}]`}: unbound variable`,
    true,
  );
}

function segmentsOf(shell: Shell, { values, list }: Pick<Parameter, "values" | "list">, isQuoted: boolean): Segment[] {
  const kind = isQuoted ? "quoted" : "expanded";
  if (!list) return [{ kind, text: values[0] ?? "" }];
  const gap = list === "*" ? (characters(separatorsOf(shell))[0] ?? "") : " ";
  if (list === "*" && isQuoted) return [{ kind, text: values.join(gap) }];
  return values
    .flatMap((text): Segment[] => [
      { kind: "gap", text: gap },
      { kind, text },
    ])
    .slice(1);
}

/** `$name`. */
export function expandName(shell: Shell, name: Bytes, isQuoted: boolean): Segment[] {
  const parameter = named(shell, name);
  checkIsSet(shell, parameter);
  return segmentsOf(shell, parameter, isQuoted);
}

/** `${…}`. */
export async function expandParameter(
  shell: Shell,
  part: ParameterExpansionPart,
  isQuoted: boolean,
  expand: Expand,
): Promise<Segment[]> {
  const { operation, prefix, index } = part;
  if (operation?.type === "Unknown" || part.parameter === "" || (prefix === "#" && operation)) {
    throw new ShellError(`${part.text}: bad substitution`);
  }
  const only = (value: unknown): Segment[] => segmentsOf(shell, { values: [`${value}`] }, isQuoted);
  if (prefix === "#" && isWhole(index)) return only(arrayOf(shell, part.parameter).size);
  const parameter = await (prefix === "!" ? indirect : lookUp)(shell, part, expand);
  if (operation?.type === "Default") return withDefault(shell, parameter, operation, isQuoted, expand);
  checkIsSet(shell, parameter);
  let { values, list } = parameter;
  if (prefix === "#") return only(list ? values.length : charactersOf(shell, values[0] ?? "").length);
  if (operation?.type === "Slice") values = await slice(shell, parameter, operation, expand);
  else if (operation) {
    const change = await changeFor(shell, operation, expand);
    if (change) values = values.map(change);
  }
  return segmentsOf(shell, { values, list }, isQuoted);
}

const charactersOf = (shell: Shell, value: Bytes): Bytes | Bytes[] =>
  isAscii(value) || shell.locale.bytes ? value : characters(value);

async function withDefault(
  shell: Shell,
  parameter: Parameter,
  { operator, operand }: ParameterDefaultOperation,
  isQuoted: boolean,
  expand: Expand,
): Promise<Segment[]> {
  const { name, key, values, list } = parameter;
  const isMissing = values.length === 0 || (operator[0] === ":" && values.length === 1 && values[0] === "");
  const action = operator.at(-1);
  if (action === "+" && isMissing) return segmentsOf(shell, { values: [], list }, isQuoted);
  if (action !== "+" && !isMissing) return segmentsOf(shell, parameter, isQuoted);
  const segments = await expand(shell, operand, isQuoted ? "quoted" : "expanded");
  if (action === "?") {
    const usual = operator === ":?" ? "parameter null or not set" : "parameter not set";
    throw new ShellError(`${name}: ${joined(segments) || usual}`, true);
  }
  if (action !== "=") return isQuoted && operand.text === "" ? [{ kind: "quoted", text: "" }] : segments;
  if (!isName(name)) throw new ShellError(`$${name}: cannot assign in this way`);
  const isInteger = shell.variables.find(shell.variables.resolve(name))?.flags.includes("i");
  shell.variables.set(name, isInteger ? `${evaluate(shell, joined(segments))}` : joined(segments), key);
  return segmentsOf(shell, { values: [shell.variables.get(name, key) ?? ""] }, isQuoted);
}

async function slice(
  shell: Shell,
  { name, values, list }: Parameter,
  operation: ParameterSliceOperation,
  expand: Expand,
): Promise<Bytes[]> {
  const numberOf = async (word: Word): Promise<number> => Number(evaluate(shell, joined(await expand(shell, word))));
  const offset = await numberOf(operation.offset);
  const length = operation.length ? await numberOf(operation.length) : Infinity;
  const tooShort = (): ShellError => new ShellError(`${operation.length?.text}: substring expression < 0`);
  if (!list) {
    const value = values[0] ?? "";
    const items = charactersOf(shell, value);
    const start = offset < 0 ? offset + items.length : offset;
    if (start < 0 || start > items.length) return [];
    const end = length < 0 ? items.length + length : start + length;
    if (end < start) throw tooShort();
    return [[items.slice(start, end)].flat().join("")];
  }
  if (length < 0) throw tooShort();
  const array = isName(name) ? arrayOf(shell, name) : new ShellArray(false, [shell.name, ...values]);
  const indexed = array.isAssociative ? new ShellArray(false, ["", ...values]) : array;
  const first = offset < 0 ? offset + indexed.end : Math.max(offset, Number(array.isAssociative));
  const keys = first < 0 ? [] : indexed.keys().filter((key) => Number(key) >= first);
  return keys.slice(0, length).map((key) => indexed.get(key) as Bytes);
}
