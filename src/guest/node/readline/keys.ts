import type EventEmitter from "node:events";
import { StringDecoder } from "node:string_decoder";
import timers from "node:timers";

/** Turns what a terminal sends into `keypress` events. */

export interface Key {
  sequence?: string;
  name?: string | undefined;
  ctrl?: boolean;
  meta?: boolean;
  shift?: boolean;
  code?: string;
}

const ESC = "\x1b";
const CONTROLS: Record<string, string> = {
  "\r": "return",
  "\n": "enter",
  "\t": "tab",
  "\b": "backspace",
  "\x7f": "backspace",
  [ESC]: "escape",
  " ": "space",
};
const BY_LETTER: Record<string, string> = {
  A: "up",
  B: "down",
  C: "right",
  D: "left",
  E: "clear",
  F: "end",
  H: "home",
  P: "f1",
  Q: "f2",
  R: "f3",
  S: "f4",
  Z: "tab",
};
/** By the number before `~`. A dash is a number that no key has. */
const BY_NUMBER =
  "- home insert delete end pageup pagedown home end - - f1 f2 f3 f4 f5 - f6 f7 f8 f9 f10 - f11 f12".split(" ");
const PASTES: Record<string, string> = { 200: "paste-start", 201: "paste-end" };
/** After one or two escapes: an introducer, its numbers, and the last character if that has come. */
const SEQUENCE = /^(?:O\d?|\[\[?(?:\d{1,3}(?:;\d?)?)?)(.)?/su;
const SEQUENCE_PARTS = /^(O|\[\[?)(\d*)(?:;(\d?))?(.)$/su;

function sequenceKey(body: string): Key {
  const [, start = "", number = "", extra, last = ""] = SEQUENCE_PARTS.exec(body) ?? [];
  const isNumbered = number !== "" && "~^$".includes(last);
  // xterm adds 1 for shift, 2 for alt, 4 for control and 8 for meta.
  const hasModifier = !isNumbered && number.length === 1;
  const held = Number(extra || (hasModifier && number) || 1) - 1;
  // rxvt marks shift and control in the last character.
  const isRxvt = /[a-e]/.test(last);
  let name = isNumbered ? (BY_NUMBER[Number(number)] ?? PASTES[number]) : BY_LETTER[isRxvt ? last.toUpperCase() : last];
  if (start === "[[" && /[A-E]/.test(last)) name = `f${last.charCodeAt(0) - 64}`;
  return {
    name: name && name !== "-" ? name : "undefined",
    ctrl: (held & 4) > 0 || last === "^" || (isRxvt && start === "O"),
    meta: (held & 10) > 0,
    shift: (held & 1) > 0 || last === "$" || last === "Z" || (isRxvt && start === "["),
    code: start + (hasModifier ? "" : number) + last,
  };
}

function characterKey(character: string, meta: boolean): Key {
  const key = { name: CONTROLS[character], ctrl: false, meta, shift: /^[A-Z]$/.test(character) };
  if (key.name) return key;
  if (!meta && character <= "\x1a")
    return { ...key, name: String.fromCharCode(character.charCodeAt(0) + 96), ctrl: true };
  return /^[a-z\d]$/i.test(character) ? { ...key, name: character.toLowerCase() } : key;
}

/** The first key of `text`, unless more must come to tell. */
function firstKey(text: string): (Key & { sequence: string }) | undefined {
  const escapes = text.startsWith(ESC + ESC) ? 2 : Number(text.startsWith(ESC));
  const rest = text.slice(escapes, escapes + 10);
  const [body, last] = (escapes > 0 && SEQUENCE.exec(rest)) || [];
  if (body) return last === undefined ? undefined : { sequence: text.slice(0, escapes) + body, ...sequenceKey(body) };
  const [character] = rest;
  return character === undefined
    ? undefined
    : { sequence: text.slice(0, escapes) + character, ...characterKey(character, escapes > 0) };
}

const decoded = new WeakSet<EventEmitter>();

export function emitKeypressEvents(stream: EventEmitter, { escapeCodeTimeout = 500 } = {}): void {
  if (decoded.has(stream)) return;
  decoded.add(stream);
  const decoder = new StringDecoder();
  let pending = "";
  let timer: NodeJS.Timeout | undefined;
  const pressEscape = (): void => {
    const sequence = pending;
    pending = "";
    stream.emit("keypress", undefined, { sequence, name: "escape", ctrl: false, meta: true, shift: false });
  };
  const onData = (chunk: Buffer | string): void => {
    if (stream.listenerCount("keypress") === 0) {
      stream.removeListener("data", onData).on("newListener", onListener);
      return;
    }
    timers.clearTimeout(timer);
    pending += decoder.write(chunk);
    for (let key = firstKey(pending); key; key = firstKey(pending)) {
      pending = pending.slice(key.sequence.length);
      stream.emit("keypress", key.sequence.startsWith(ESC) ? undefined : key.sequence, key);
    }
    // Only a pause tells the escape key from the start of a sequence.
    if (pending.endsWith(ESC)) timer = timers.setTimeout(pressEscape, escapeCodeTimeout);
  };
  const onListener = (name: unknown): void => {
    if (name === "keypress") stream.removeListener("newListener", onListener).on("data", onData);
  };
  if (stream.listenerCount("keypress") > 0) stream.on("data", onData);
  else stream.on("newListener", onListener);
}
