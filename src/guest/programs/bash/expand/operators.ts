import type { ParameterOperation } from "unbash";
import { dollarQuoted, readEscapes, singleQuoted } from "../../commands/shared/escapes.ts";
import { type Bytes, characters, fromText, type Pattern, placesFrom, refuse } from "../../system.ts";
import type { Shell } from "../shell.ts";
import { withCase } from "../variables.ts";
import { type Expand, joined, patternOf } from "./segments.ts";

type Change = (value: Bytes) => Bytes;

/** What `${name#…}`, `${name/…}` and their kin do to each value. */
export async function changeFor(
  shell: Shell,
  operation: ParameterOperation,
  expand: Expand,
): Promise<Change | undefined> {
  if (operation.type === "Remove") {
    const pattern = patternOf(shell, await expand(shell, operation.operand), { mayIgnoreCase: false });
    return (value) => fromText(remove(shell.locale.decode(value), pattern, operation.operator));
  }
  if (operation.type === "Replace") {
    const segments = await expand(shell, operation.pattern);
    const pattern = patternOf(shell, segments);
    const template = joined(await expand(shell, operation.replacement), (text) => text.replace(/[\\&]/g, "\\$&"));
    const fill = (found: string): string =>
      shell.locale.decode(template).replace(/\\([\\&])|&/g, (_, escaped) => escaped ?? found);
    if (joined(segments) === "" && !/[#%]/.test(operation.operator)) return (value) => value;
    return (value) => fromText(replace(shell.locale.decode(value), pattern, operation.operator, fill));
  }
  if (operation.type === "CaseModification") {
    const { operator, operand } = operation;
    const pattern = operand?.text ? patternOf(shell, await expand(shell, operand)) : undefined;
    const change = (character: Bytes, index: number): Bytes =>
      (index === 0 || operator.length === 2) &&
      (character.length === 1 || !shell.locale.bytes) &&
      (pattern?.matches(shell.locale.decode(character)) ?? true)
        ? withCase(character, operator[0] === "^" ? "upper" : "lower")
        : character;
    return (value) => characters(value).map(change).join("");
  }
  if (operation.type !== "Transform") return undefined;
  return TRANSFORMS.get(operation.operand.text) ?? refuse(`The expansion \${name@${operation.operand.text}}`);
}

const TRANSFORMS = new Map<string, Change>([
  ["E", (value) => readEscapes(value, "dollar").bytes],
  ["L", (value) => withCase(value, "lower")],
  ["Q", (value) => dollarQuoted(value) ?? singleQuoted(value)],
  ["U", (value) => withCase(value, "upper")],
  [
    "u",
    (value) =>
      characters(value)
        .map((each, index) => (index === 0 ? withCase(each, "upper") : each))
        .join(""),
  ],
]);

function remove(text: string, pattern: Pattern, operator: string): string {
  if (operator[0] === "#") return text.slice(pattern.prefix(text, 0, operator === "##") ?? 0);
  return text.slice(0, pattern.suffix(text, operator === "%%"));
}

function replace(text: string, pattern: Pattern, operator: string, fill: (found: string) => string): string {
  if (operator === "/%") {
    const start = pattern.suffix(text, true);
    return start === undefined ? text : text.slice(0, start) + fill(text.slice(start));
  }
  let done = "";
  let copied = 0;
  for (const start of operator === "/#" ? [0] : placesFrom(text, 0)) {
    if (start < copied || (start > 0 && start === text.length)) continue;
    const end = pattern.prefix(text, start, true);
    if (end === undefined) continue;
    done += text.slice(copied, start) + fill(text.slice(start, end));
    copied = end;
    if (operator !== "//") break;
  }
  return done + text.slice(copied);
}
