import type { FileToolInputs } from "../../../protocol/tool-calls.ts";
import { retyped } from "./lookalikes.ts";
import { BLANKS, lineEndAt, merged } from "./merge.ts";
import { checkWellFormed, notUtf8, readTextFile, saveLike } from "./text-file.ts";

const TRAILING_BLANKS = new RegExp(`(?<![${BLANKS}])[${BLANKS}]+(?=\\n)`, "g");

/** A text as it is compared, and the way back from a place in it to the same place in the original. */
interface View {
  text: string;
  original(index: number): number;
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
  return without(retyped(text), TRAILING_BLANKS);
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

/** All edits are matched against the original. Only the words in which `newText` differs from `oldText` change. */
export function applyEdits(text: string, edits: FileToolInputs["edit"]["edits"]): string {
  const replacements = edits.map(({ oldText, newText }, index) => {
    const which = edits.length === 1 ? "" : `edits[${index}].`;
    checkWellFormed(oldText, `${which}oldText`);
    checkWellFormed(newText, `${which}newText`);
    const { start, end } = locate(text, oldText, `${which}oldText`);
    const [before, after] = [exactly(oldText).text, exactly(newText).text];
    return { start, end, replacement: merged(text.slice(start, end), before, after, lineEndAt(text, start)) };
  });
  let edited = "";
  let done = 0;
  for (const { start, end, replacement } of replacements.sort((a, b) => a.start - b.start)) {
    if (start < done) throw new Error("Two edits overlap. Merge them into one.");
    edited += text.slice(done, start) + replacement;
    done = end;
  }
  return edited + text.slice(done);
}

export function edit({ path, edits }: FileToolInputs["edit"]): string {
  const file = readTextFile(path);
  if (!file) throw new Error(`${path} is a binary file, not UTF-8 text. Nothing was changed.`);
  if (file.encoding === "unknown") throw new Error(`${notUtf8(path)} An edit could damage it, so nothing was changed.`);
  // A model that has seen the file through bash may send the mark and the line ends too.
  const asRead = (given: string): string => {
    const text = file.hasBom ? given.replace(/^\ufeff/, "") : given;
    return file.endsInCr ? text.replace(/\r\n?/g, "\n") : text;
  };
  const edited = applyEdits(
    file.text,
    edits.map(({ oldText, newText }) => ({ oldText: asRead(oldText), newText: asRead(newText) })),
  );
  if (edited === file.text)
    throw new Error(`The edit changes nothing in ${path}: it reads as newText already, line ends apart.`);
  saveLike(path, file, edited);
  return `Made ${edits.length} ${edits.length === 1 ? "replacement" : "replacements"} in ${path}.`;
}
