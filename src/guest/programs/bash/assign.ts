import type { ArrayValue, Assignment } from "unbash";
import type { Bytes } from "../system.ts";
import { evaluate, keyOf } from "./arithmetic.ts";
import { ShellArray } from "./arrays.ts";
import { ShellError } from "./control.ts";
import { expandFields, expandString } from "./expand/words.ts";
import type { Shell } from "./shell.ts";
import { parseAssignment } from "./syntax.ts";
import { asArray } from "./variables.ts";

/** A variable, or one element of it. */
export interface Target {
  name: Bytes;
  subscript?: Bytes;
}

/** One expanded item of `name=(…)`. */
export interface Element {
  subscript?: Bytes;
  appends?: boolean;
  value: Bytes;
}

export interface Expanded extends Target {
  appends?: boolean;
  value: Bytes | Element[];
}

export async function expandAssignment(shell: Shell, { name, index, append, value }: Assignment): Promise<Expanded> {
  return {
    name,
    appends: append,
    value: await (value.type === "Word" ? expandString(shell, value, true) : expandElements(shell, value)),
    subscript: index && (await expandString(shell, index)),
  };
}

async function expandElements(shell: Shell, { elements: words }: ArrayValue): Promise<Element[]> {
  const elements: Element[] = [];
  for (const word of words) {
    const keyed = word.text.startsWith("[") ? parseAssignment(`_${word.text}`) : undefined;
    if (keyed) elements.push((await expandAssignment(shell, keyed)) as Element);
    else for (const value of await expandFields(shell, [word])) elements.push({ value });
  }
  return elements;
}

/** Reads the argument of a builtin, such as `a[$i]`. */
export async function targetNamed(shell: Shell, text: Bytes): Promise<Target | undefined> {
  const [, name, subscript] = /^([A-Za-z_]\w*)(?:\[(.+)\])?$/s.exec(text) ?? [];
  if (name === undefined) return undefined;
  const index = /[$"'`\\]/.test(subscript ?? "") ? parseAssignment(`${text}=`)?.index : undefined;
  return { name, subscript: index ? await expandString(shell, index) : subscript };
}

export function assign(shell: Shell, { name, subscript, appends, value }: Expanded): void {
  if (typeof value !== "string") {
    assignElements(shell, name, value, appends);
    return;
  }
  const { variables } = shell;
  const key = subscript === undefined ? undefined : keyOf(shell, name, subscript);
  if (subscript !== undefined && key === undefined) throw new ShellError(`${name}[${subscript}]: bad array subscript`);
  const old = appends ? (variables.get(name, key) ?? "") : "";
  const isInteger = variables.find(variables.resolve(name))?.flags.includes("i");
  variables.set(
    name,
    isInteger ? `${BigInt.asIntN(64, evaluate(shell, old) + evaluate(shell, value))}` : old + value,
    key,
  );
}

function assignElements(shell: Shell, name: Bytes, elements: Element[], appends: boolean | undefined): void {
  const variable = shell.variables.writable(name);
  const { isAssociative } = asArray(variable);
  if (!appends) variable.value = new ShellArray(isAssociative);
  if (isAssociative && elements[0]?.subscript === undefined) {
    for (let at = 0; at < elements.length; at += 2) {
      assign(shell, { name, subscript: elements[at]?.value, value: elements[at + 1]?.value ?? "" });
    }
    return;
  }
  let next = asArray(variable).end;
  for (const element of elements) {
    if (isAssociative && element.subscript === undefined) {
      throw new ShellError(`${name}: ${element.value}: must use subscript when assigning associative array`);
    }
    if (!isAssociative && element.subscript !== undefined) {
      const key = keyOf(shell, name, element.subscript);
      if (key === undefined) throw new ShellError(`[${element.subscript}]=${element.value}: bad array subscript`);
      next = Number(key);
    }
    assign(shell, { ...element, name, subscript: isAssociative ? element.subscript : `${next++}` });
  }
}

export function assignList(shell: Shell, name: Bytes, values: readonly Bytes[]): void {
  shell.variables.writable(name).value = new ShellArray(false, values);
}

export async function isSet(shell: Shell, text: Bytes): Promise<boolean> {
  if (/^\d+$/.test(text)) return Number(text) <= shell.positional.length;
  const { name, subscript } = (await targetNamed(shell, text)) ?? { name: "" };
  const value = shell.variables.value(name);
  if (value instanceof ShellArray && (subscript === "@" || subscript === "*")) return value.size > 0;
  return shell.variables.get(name, subscript === undefined ? "0" : (keyOf(shell, name, subscript) ?? "")) !== undefined;
}
