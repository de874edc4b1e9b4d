import fs from "node:fs";
import type { FileToolInputs } from "../../../protocol/tool-calls.ts";

/** A text as it is compared, and the way back from a place in it to the same place in the original. */
interface View {
  text: string;
  original(index: number): number;
}

interface Replacement {
  start: number;
  end: number;
  newText: string;
}

/** `text` without what `dropped` matches. */
function without(text: string, dropped: RegExp): View {
  const cuts: { at: number; length: number }[] = [];
  let total = 0;
  const kept = text.replace(dropped, ({ length }: string, at: number) => {
    cuts.push({ at: at - total, length });
    total += length;
    return "";
  });
  return { text: kept, original: (index) => cuts.reduce((sum, cut) => sum + (cut.at < index ? cut.length : 0), index) };
}

function exactly(text: string): View {
  return without(text, /\r(?=\n)/g);
}

/** Blind to what a model cannot see or retype: curly quotes, dashes, odd spaces and spaces that end a line. */
function loosely(text: string): View {
  const plain = text
    .replace(/[\u2018-\u201b]/g, "'")
    .replace(/[\u201c-\u201f]/g, '"')
    .replace(/[\u2010-\u2015\u2212]/g, "-")
    .replace(/[\u00a0\u2002-\u200a\u202f\u205f\u3000]/g, " ");
  return without(plain, /(?<![ \t\r])[ \t\r]+(?=\n)/g);
}

function locate(text: string, oldText: string, which: string): { start: number; end: number } {
  if (oldText === "") throw new Error(`${which} is empty. To make a new file, use write.`);
  for (const viewOf of [exactly, loosely]) {
    const view = viewOf(text);
    for (const form of new Set([oldText, oldText.normalize("NFC"), oldText.normalize("NFD")])) {
      const sought = viewOf(form).text;
      const at = view.text.indexOf(sought);
      if (at === -1) continue;
      if (view.text.includes(sought, at + 1)) {
        throw new Error(`${which} occurs more than once. Add neighbouring lines until it is unique.`);
      }
      return { start: view.original(at), end: view.original(at + sought.length) };
    }
  }
  throw new Error(`${which} was not found. Read the file again and copy the text exactly.`);
}

/** All edits are matched against the original, and every byte outside them stays as it was. */
export function applyEdits(text: string, edits: FileToolInputs["edit"]["edits"]): string {
  const lineEnd = /\r?\n/.exec(text)?.[0] ?? "\n";
  const replacements = edits.map(({ oldText, newText }, index): Replacement => {
    const which = edits.length === 1 ? "oldText" : `edits[${index}].oldText`;
    return { ...locate(text, oldText, which), newText: newText.replace(/\r?\n/g, lineEnd) };
  });
  let edited = "";
  let done = 0;
  for (const { start, end, newText } of replacements.sort((a, b) => a.start - b.start)) {
    if (start < done) throw new Error("Two edits overlap. Merge them into one.");
    edited += text.slice(done, start) + newText;
    done = end;
  }
  return edited + text.slice(done);
}

export function edit({ path, edits }: FileToolInputs["edit"]): string {
  const text = fs.readFileSync(path, "utf8");
  if (text.includes("\ufffd") && !fs.readFileSync(path).equals(Buffer.from(text))) {
    throw new Error(`${path} is not UTF-8, so an edit would damage the rest of it. Nothing was changed.`);
  }
  const edited = applyEdits(text, edits);
  if (edited === text) throw new Error(`The edit changes nothing in ${path}: newText is the same as oldText.`);
  fs.writeFileSync(path, edited);
  return `Made ${edits.length} ${edits.length === 1 ? "replacement" : "replacements"} in ${path}.`;
}
