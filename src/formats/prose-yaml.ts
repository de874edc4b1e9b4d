import { isAlias, isMap, isNode, isScalar, isSeq, LineCounter, parseDocument } from "yaml";
import type { Finding } from "../protocol/findings.ts";
import { MAX_YAML_BYTES } from "../protocol/limits.ts";

const MAX_DEPTH = 32;

/** Every scalar is a string, so `007` and `null` stay as typed. A key with no value holds "". */
export type YamlValue = string | YamlValue[] | { [key: string]: YamlValue };
export type YamlPath = readonly PropertyKey[];

interface ProseYamlOptions {
  /** The rule id of the findings. */
  rule: string;
  /** The keys, in lower case, whose value runs to the end of its line. `memory[]` means the items of `memory`. */
  prose: readonly string[];
  /** The format's keys, as `plainKey` spells them. One that is indented too far is an error, and not prose. */
  keys?: readonly string[];
  lowerCaseKeys?: boolean;
  /** The number that the text's first line has in its file. */
  firstLine?: number;
}

interface ProseYaml {
  /** Undefined exactly when there are findings. */
  value: YamlValue | undefined;
  findings: Finding[];
  /** The line of the key or item at `path`, or else of its nearest ancestor. */
  lineOf(path: YamlPath): number;
}

/** The key in lower case, without `-` or `_`: a restriction must not be lost to its spelling. */
export function plainKey(key: string): string {
  return key.toLowerCase().replace(/[-_]/g, "");
}

/** Reads YAML as people write it in agent files, where prose holds unquoted `: ` and ` #`. Never throws. */
export function readProseYaml(text: string, options: ProseYamlOptions): ProseYaml {
  const { rule, firstLine = 1 } = options;
  const findings: Finding[] = [];
  const counter = new LineCounter();
  const lines = new Map<string, number>();
  const lineAt = (offset: number): number => Math.max(counter.linePos(offset).line, 1) + firstLine - 1;
  const lineOf = (path: YamlPath): number =>
    lines.get(path.join("\n")) ?? (path.length > 0 ? lineOf(path.slice(0, -1)) : firstLine);
  const refuse = (line: number, message: string): string => {
    findings.push({ rule, where: `line ${line}`, message, line });
    return "";
  };

  function convert(node: unknown, path: YamlPath): YamlValue {
    if (path.length > MAX_DEPTH) return refuse(lineOf(path), `nests more than ${MAX_DEPTH} levels deep.`);
    if (isAlias(node)) return refuse(lineOf(path), `uses the alias *${node.source}. Write the value out, or quote it.`);
    if (isSeq(node)) return node.items.map((item, index) => child(item, item, [...path, index]));
    if (!isMap(node)) return isScalar(node) ? String(node.value ?? "") : "";
    const entries = new Map<string, YamlValue>();
    for (const pair of node.items) {
      if (!isScalar(pair.key)) return refuse(lineOf(path), "has a key that is not text. Quote the value.");
      const key = options.lowerCaseKeys ? String(pair.key.value).toLowerCase() : String(pair.key.value);
      const value = child(pair.key, pair.value, [...path, key]);
      if (entries.has(key)) refuse(lineOf([...path, key]), `gives the key '${key}' twice. Keep one.`);
      entries.set(key, value);
    }
    return Object.fromEntries(entries);
  }

  function child(start: unknown, node: unknown, path: YamlPath): YamlValue {
    if (isNode(start) && start.range) lines.set(path.join("\n"), lineAt(start.range[0]));
    return convert(node, path);
  }

  if (Buffer.byteLength(text) > MAX_YAML_BYTES) {
    refuse(firstLine, `holds more than ${MAX_YAML_BYTES / 1024} KB of YAML, which is the limit.`);
    return { value: undefined, findings, lineOf };
  }
  // The library's own check for repeated keys takes quadratic time.
  const parsing = { schema: "failsafe", lineCounter: counter, prettyErrors: false, uniqueKeys: false } as const;
  const document = parseDocument(quoteProse(text, options), parsing);
  // Later errors are mostly echoes of the first.
  const [error] = document.errors;
  if (error) refuse(lineAt(error.pos[0]), `is not well-formed YAML: ${error.message}.`);
  const value = error ? undefined : convert(document.contents, []);
  return { value: findings.length === 0 ? value : undefined, findings, lineOf };
}

const FIELD = /^( *(?:- +)*)([\w.-]+) *:(?:[ \t]+|$)/;
const ITEM = /^( *)- +/;
const BLOCK_HEADER = /^[|>][-+\d]{0,2}(?:\s+#.*)?$/;
const QUOTED = /^(?:"(?:[^"\\]|\\[\s"\\/0abefnrtvNLP_]|\\[xuU][\da-fA-F]{2})*"|'(?:[^']|'')*')(?:\s+#.*)?\s*$/s;
/** One quotation, whose backslashes or apostrophes YAML would stumble on. */
const LOOSELY_QUOTED = /^(["'])((?:(?!\1\s).)*)\1$/s;
/** What YAML cannot read as a plain value under any key, so that taking it whole loses nothing. */
const ONLY_TEXT = /^(?:[@`%]|\*$|(?![[{"'#&])(?:(?!\s#).)*:(?:\s|$))/;

/** Puts prose in quotes, and keeps every line at its number. */
function quoteProse(text: string, { prose, keys = [] }: ProseYamlOptions): string {
  const source = text.replace(/^\uFEFF/, "").split(/\r\n?|\n/);
  const lines = source.map((line) => line.replace(/^[ \t]+/, (indent) => indent.replaceAll("\t", "    ")));
  const startsField = (line: string): boolean => keys.includes(plainKey(FIELD.exec(line)?.[2] ?? ""));
  let list = "";
  for (let at = 0; at < lines.length; at++) {
    const line = lines[at] ?? "";
    const item = prose.includes(list) ? ITEM.exec(line) : null;
    const [head, indent = "", key = ""] = item ?? FIELD.exec(line) ?? [];
    if (head === undefined) continue;
    const value = line.slice(head.length).trim();
    const isProse = item !== null || prose.includes(key.toLowerCase());
    if (!item) list = `${key.toLowerCase()}[]`;
    if (value === "" || (!isProse && value.startsWith("#"))) continue;

    let end = at + 1;
    while (end < lines.length && continues(lines[end] ?? "", indent.length)) end++;
    const rest = lines.slice(at + 1, end);
    const isYaml = BLOCK_HEADER.test(value) || QUOTED.test([value, ...rest.filter(isContent)].join("\n"));
    if (!isYaml && (isProse || ONLY_TEXT.test(value))) {
      const stray = rest.findIndex(startsField);
      const more = stray === -1 ? rest : rest.slice(0, stray);
      const whole = foldLines([value, ...more.filter((next) => !/^\s*#/.test(next))]);
      lines[at] = head + JSON.stringify(whole.replace(LOOSELY_QUOTED, "$2"));
      lines.fill("", at + 1, at + 1 + more.length);
    }
    at = end - 1;
  }
  return lines.join("\n");
}

function isContent(line: string): boolean {
  return !/^\s*(?:#|$)/.test(line);
}

function continues(line: string, indent: number): boolean {
  const column = line.search(/\S/);
  return column === -1 || column > indent;
}

/** As YAML folds a plain value: a line break is a space, and a blank line is a line break. */
function foldLines(lines: string[]): string {
  const joined = lines.map((line) => line.trim()).join("\n");
  return joined.trimEnd().replace(/\n(\n*)/g, (_, blanks: string) => blanks || " ");
}
