import { dollarQuoted, singleQuoted } from "../commands/shared/escapes.ts";
import type { Bytes } from "../system.ts";
import { expandText } from "./expand/words.ts";
import type { Shell } from "./shell.ts";

/** `set -x`. */
export async function trace(shell: Shell, line: Bytes): Promise<void> {
  shell.options.delete("xtrace");
  const prompt = (await expandText(shell, `${shell.variables.get("PS4") ?? ""}\n`)).slice(0, -1);
  shell.options.add("xtrace");
  shell.printError(`${prompt.charAt(0).repeat(shell.traceDepth - 1)}${prompt}${line}\n`);
}

export const isTracing = (shell: Shell): boolean => shell.options.has("xtrace");

export function tracedWord(word: Bytes): Bytes {
  if (word === "" || /[ \t\n'"\\|&;()<>!{}*[?\]^$`]|^[#~]|[=:]~/.test(word)) return singleQuoted(word);
  return dollarQuoted(word) ?? word;
}
