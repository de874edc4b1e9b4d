import { type Bytes, refuse } from "../system.ts";
import type { Shell } from "./shell.ts";

/** The options of `set -o`, with their letters in the order of `$-`. */
export const SET_OPTIONS = new Map([
  ["allexport", "a"],
  ["errexit", "e"],
  ["noglob", "f"],
  ["hashall", "h"],
  // Job control only changes what a terminal is told.
  ["monitor", "m"],
  ["noexec", "n"],
  ["nounset", "u"],
  ["xtrace", "x"],
  ["braceexpand", "B"],
  ["noclobber", "C"],
  ["errtrace", "E"],
  ["histexpand", "H"],
  ["pipefail", ""],
]);

export const SHOPT_OPTIONS =
  "dotglob extglob failglob globstar inherit_errexit lastpipe nocaseglob nocasematch nullglob xpg_echo".split(" ");

export function optionLetters({ options, mode }: Shell): string {
  const letters = [...SET_OPTIONS].map(([name, letter]) => (options.has(name) ? letter : ""));
  return letters.join("") + (mode.isCommandString ? "c" : "");
}

export function setOption(shell: Shell, name: string, isOn: boolean): void {
  if (isOn) shell.options.add(name);
  else shell.options.delete(name);
  if (name === "allexport") shell.variables.exportsAll = isOn;
}

/** Applies the options that begin the arguments of `set` or `bash`. Gives the rest, and the `extra` letters that it met. */
export function applyOptions(
  shell: Shell,
  command: Bytes,
  args: readonly Bytes[],
  extra = "",
): { rest: Bytes[]; met: string } {
  const rest = [...args];
  let met = "";
  while (/^[-+][^-]/.test(rest[0] ?? "")) {
    const [sign, ...letters] = rest.shift() as Bytes;
    for (const letter of letters) {
      if (extra.includes(letter)) {
        met += letter;
        continue;
      }
      const name =
        letter === "o" || letter === "O" ? rest.shift() : [...SET_OPTIONS].find((option) => option[1] === letter)?.[0];
      const isKnown = name !== undefined && (letter === "O" ? SHOPT_OPTIONS.includes(name) : SET_OPTIONS.has(name));
      if (!isKnown) refuse(`${command}: the option ${sign}${letter}${name ? ` ${name}` : ""}`);
      setOption(shell, name, sign === "-");
    }
  }
  if (/^--./.test(rest[0] ?? "")) refuse(`${command}: the option ${rest[0]}`);
  return { rest, met };
}
