import { type Bytes, characters } from "../../system.ts";
import { displayWidth } from "../shared/widths.ts";
import type { Change } from "./changes.ts";
import { runs, type Texts } from "./formats.ts";

const TAB = 8;
const GUTTER = 3;

export function sideBySide(texts: Texts, changes: Change[], width: number, hidesCommon: boolean): Bytes {
  const rightAt = Math.floor((width + TAB + GUTTER) / (2 * TAB)) * TAB;
  const half = Math.max(0, Math.min(rightAt - GUTTER, width - rightAt));

  function fill(from: number, to: number): Bytes {
    const tabs = Math.max(0, Math.floor(to / TAB) - Math.floor(from / TAB));
    return "\t".repeat(tabs) + " ".repeat(tabs > 0 ? to % TAB : Math.max(0, to - from));
  }

  /** What fits of a line, and the column where that ends. */
  function clip(line: Bytes, indent: number): [Bytes, number] {
    let [shown, column, end] = ["", 0, 0];
    for (const character of characters(line.replace(/\n$/, ""))) {
      if (character === "\r") [shown, column, end] = [`${shown}\r${fill(0, indent)}`, 0, 0];
      else {
        const isTab = character === "\t";
        column += isTab ? TAB - (column % TAB) : displayWidth(character);
        if (column + Number(isTab) <= half) [shown, end] = [shown + character, column];
      }
    }
    return [shown, end];
  }

  function row(left: Bytes | undefined, sign: Bytes, right: Bytes | undefined): Bytes {
    let [text, column] = clip(left ?? "", 0);
    const [leftEnds, rightEnds] = [left?.endsWith("\n"), right?.endsWith("\n")];
    if (sign) {
      const middle = Math.floor((half + rightAt - 1) / 2);
      text += fill(column, middle) + (sign === "|" && leftEnds !== rightEnds ? (leftEnds ? "/" : "\\") : sign);
      column = middle + 1;
    }
    if (right !== undefined && right !== "\n") text += fill(column, rightAt) + clip(right, rightAt)[0];
    return leftEnds || rightEnds ? `${text}\n` : text;
  }

  let output = "";
  for (const [isChanged, old, fresh] of runs(texts, changes)) {
    if (hidesCommon && !isChanged) continue;
    const [left, right] = [texts[0].slice(...old), texts[1].slice(...fresh)];
    for (let at = 0; at < left.length || at < right.length; at++) {
      output += row(left[at], !isChanged ? "" : at >= left.length ? ">" : at >= right.length ? "<" : "|", right[at]);
    }
  }
  return output;
}
