import { PLAIN_HEADER } from "../protocol/http.ts";

/** Takes the host's keys out of what a server answers, in the spellings in which servers repeat what they were sent. */

export type Redactor = (text: string) => string;

const REDACTED = "[redacted]";
/** A shorter text is found by chance in ordinary data, such as the `2` of `X-Api-Version: 2`. */
const MIN_SECRET_LENGTH = 8;
const ENTITIES: Record<string, string> = { "&": "amp", "<": "lt", ">": "gt", '"': "quot", "'": "apos" };

/** An API's version is often a date, and hiding that would spoil each record of the same day. */
export function mayHoldKey(header: string): boolean {
  return !PLAIN_HEADER.test(header) && !/-version$/i.test(header);
}

/** What could give a header's value away: all of it, what follows its scheme, and the parts of Basic credentials. */
export function secretsIn(value: string): string[] {
  const credentials = value.replace(/^\S+ +/, "");
  const login = /^basic /i.test(value) ? Buffer.from(credentials, "base64").toString("latin1") : "";
  const parts = [value, credentials, login, login.replace(/^[^:]*:(?=.)|:$/, "")];
  return parts.filter(({ length }) => length >= MIN_SECRET_LENGTH);
}

/** A sign as itself, or escaped for JSON, a URL or HTML. */
function spellings(char: string): string {
  if (/[a-z\d]/i.test(char)) return char;
  const code = char.charCodeAt(0);
  const hex = code.toString(16).padStart(2, "0");
  const others = [`%(?:25)?${hex}`, `\\\\{1,4}u00${hex}`, `&#(?:0{0,3}${code}|x0{0,3}${hex});`];
  if (ENTITIES[char]) others.push(`&${ENTITIES[char]};`);
  if (char === " ") others.push("\\+");
  return `(?:${others.join("|")}|\\\\{0,7}\\u${hex.padStart(4, "0")})`;
}

/** The part of a longer base64 text that `secret` alone decides, at each of the three places where it can start. */
function inBase64(secret: string): string[] {
  const starts = [0, 1, 2].flatMap((shift) =>
    (["base64", "base64url"] as const).map((encoding) =>
      Buffer.from("\0".repeat(shift) + secret, "latin1")
        .toString(encoding)
        .slice(Math.ceil((shift * 4) / 3), Math.floor(((shift + secret.length) * 4) / 3)),
    ),
  );
  return starts.filter(({ length }) => length >= MIN_SECRET_LENGTH);
}

/** Undefined if there is nothing to hide. */
export function redactor(secrets: string[]): Redactor | undefined {
  const forms = new Set(secrets.filter(Boolean).flatMap((secret) => [secret, ...inBase64(secret)]));
  if (forms.size === 0) return undefined;
  const patterns = [...forms]
    .sort((a, b) => b.length - a.length)
    .map((form) => {
      const pattern = form.split("").map(spellings).join("");
      return form.length < MIN_SECRET_LENGTH ? `(?<![a-z\\d])${pattern}(?![a-z\\d])` : pattern;
    });
  const anySecret = new RegExp(patterns.join("|"), "gi");
  return (text) => text.replace(anySecret, REDACTED);
}
