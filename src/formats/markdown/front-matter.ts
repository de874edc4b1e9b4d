import type { Finding } from "../../protocol/findings.ts";
import { plainKey, readProseYaml, type YamlValue } from "../prose-yaml.ts";

const RULE = "md-parse";
const OPENING = /^\s*---[ \t]*\n/;
/** The keys of an agent's file, as `plainKey` spells them. */
export const KEYS =
  "name description tools disallowedtools readonly permissionmode skills model maxturns lifetime concurrency".split(
    " ",
  );
/** YAML's ways to write that a key has no value. */
const NULLS: YamlValue[] = ["~", "null", "Null", "NULL"];

export interface Field {
  /** As the file spells it. */
  key: string;
  value: YamlValue;
  line: number;
}

interface FrontMatter {
  /** By `plainKey`. */
  fields: Map<string, Field>;
  body: string;
  findings: Finding[];
}

/** Splits an agent's or a skill's file. Never throws. */
export function readFrontMatter(source: string): FrontMatter {
  const text = source.replace(/^\ufeff/, "").replace(/\r\n?/g, "\n");
  const fields = new Map<string, Field>();
  const broken = (message: string, line = 1): FrontMatter => ({
    fields,
    body: "",
    findings: [{ rule: RULE, where: "front matter", message, line }],
  });

  const opening = OPENING.exec(text)?.[0];
  if (!opening)
    return broken("is missing. Start the file with a line of ---, then name and description, then --- again.");
  const rest = text.slice(opening.length);
  const closing = /^---.*$/m.exec(rest);
  if (!closing) return broken("is never closed. End it with a line of ---.");

  const firstLine = opening.split("\n").length;
  // Text that was copied from a web page has no-break spaces, which YAML does not count as spaces.
  const yaml = rest.slice(0, closing.index).replaceAll("\u00a0", " ");
  const options = { rule: RULE, prose: ["description"], keys: KEYS, firstLine };
  const { value, findings, lineOf } = readProseYaml(yaml, options);
  if (value === undefined) return { fields, body: "", findings };
  if (Array.isArray(value) || (typeof value === "string" && value !== "")) {
    return broken("must be lines of key: value.", firstLine);
  }
  for (const [key, item] of Object.entries(value)) {
    const plain = plainKey(key);
    if (fields.has(plain)) return broken(`gives the key '${key}' twice. Keep one.`, lineOf([key]));
    fields.set(plain, { key, value: NULLS.includes(item) ? "" : item, line: lineOf([key]) });
  }
  return { fields, body: rest.slice(closing.index + closing[0].length).trim(), findings };
}

/** A field's text, or nothing if it is absent, blank or not text. */
export function textOf(field: Field | undefined): string | undefined {
  return (typeof field?.value === "string" && field.value.trim()) || undefined;
}

/** A switch, in any of the ways that YAML spells one. Undefined if the value is something else. */
export function switchOf(value: YamlValue | undefined): boolean | undefined {
  if (typeof value !== "string") return undefined;
  if (/^(?:true|yes|on)$/i.test(value)) return true;
  return /^(?:false|no|off|none)$/i.test(value) ? false : undefined;
}

/** The items of a YAML list, or of text that commas or spaces divide. What is in brackets stays with its item. */
export function itemsOf(value: YamlValue): string[] {
  // YAML divides `[Bash(a, b)]` at its comma.
  if (Array.isArray(value))
    return itemsOf(value.map((item) => (typeof item === "string" ? item : itemsOf(item))).join());
  if (typeof value !== "string") return itemsOf(Object.keys(value));
  const items: string[] = [];
  let item = "";
  let depth = 0;
  for (const [piece] of value.matchAll(/[\s,]+\(?|[()]|[^\s,()]+/g)) {
    if (piece.endsWith("(")) depth++;
    if (piece === ")") depth = Math.max(depth - 1, 0);
    if (depth === 0 && /^[\s,]/.test(piece)) {
      items.push(item);
      item = "";
    } else item += piece;
  }
  return [...items, item].filter(Boolean);
}
