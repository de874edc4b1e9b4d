import { posix } from "node:path";
import ignore, { type Ignore } from "ignore";
import { INDEX, isOff, MODE, NOTHING, type Side, WORK } from "../../../../protocol/git-calls.ts";
import { MB } from "../../../../protocol/limits.ts";
import { host } from "../../../kernel.ts";
import { type IgnoreFile, isIgnored } from "../../gitignore.ts";
import { type Bytes, baseName, refuse, toText } from "../../system.ts";
import { isWithin, type Pathspec } from "./pathspec.ts";
import type { Repository } from "./repository.ts";

type Attributes = Map<string, string | boolean | undefined>;
type AttributeRule = [matches: (path: string) => boolean, settings: string[]];

const BINARY_PROBE_BYTES = 8000;
const attributeFiles = new WeakMap<Repository, Map<Bytes | undefined, AttributeRule[]>>();

export function peek(repo: Repository, path: Bytes): string {
  const text = host("fs", "peekText", toText(posix.resolve(repo.facts.top, path)), 16 * MB);
  return typeof text === "string" ? text.replace(/^\ufeff/, "") : "";
}

/** The text of the file that a setting names, ending in a line feed. */
export function peekSetting(repo: Repository, key: string): string {
  const path = repo.setting(key)?.replace(/^~(?=\/)/, () => repo.process.env.get("HOME") ?? "");
  return path ? `${peek(repo, path)}\n` : "";
}

const patternsOf = (repo: Repository, text: string): Ignore =>
  ignore({ ignorecase: repo.isOn("core.ignorecase"), allowRelativePaths: true }).add(text);

/** Unlike a rule to ignore, one that names a folder says nothing of the files in it. */
function attributeMatcher(repo: Repository, pattern: string): AttributeRule[0] {
  const patterns = patternsOf(repo, pattern);
  if (!pattern.includes("/")) return (path) => patterns.ignores(baseName(path));
  const depth = pattern.replace(/^\//, "").split("/").length;
  return (path) => (pattern.includes("**") || path.split("/").length === depth) && patterns.ignores(path);
}

/** Of a folder's `.gitattributes`, or with no folder, of `info/attributes`. */
function attributeRules(repo: Repository, folder: Bytes | undefined): AttributeRule[] {
  const files = attributeFiles.get(repo) ?? new Map<Bytes | undefined, AttributeRule[]>();
  attributeFiles.set(repo, files);
  if (!files.has(folder)) {
    const usual = folder === "" ? peekSetting(repo, "core.attributesfile") : "";
    const text = folder === undefined ? toText(repo.facts.attributes) : usual + peek(repo, `${folder}.gitattributes`);
    const lines = text.split("\n").map((line) => line.trim().split(/\s+/));
    files.set(
      folder,
      lines.flatMap(([pattern = "", ...settings]): AttributeRule[] =>
        /^[^#!].*(?<!\/)$|^[^#!/]$/.test(pattern)
          ? [
              [
                attributeMatcher(repo, pattern),
                settings.flatMap((each) => (each === "binary" ? ["-diff", "-text"] : each)),
              ],
            ]
          : [],
      ),
    );
  }
  return files.get(folder) as AttributeRule[];
}

function attributesOf(repo: Repository, path: Bytes): Attributes {
  const attributes: Attributes = new Map();
  const folders = ["", ...Array.from(path.matchAll(/\//g), ({ index }) => path.slice(0, index + 1)), undefined];
  for (const folder of folders) {
    for (const [matches, settings] of attributeRules(repo, folder)) {
      if (!matches(toText(path.slice(folder?.length ?? 0)))) continue;
      for (const setting of settings) {
        const [, sign, name = "", value] = /^([-!]?)([^=]*)(?:=(.*))?$/.exec(setting) ?? [];
        attributes.set(name, sign === "!" ? undefined : (value ?? sign === ""));
      }
    }
  }
  return attributes;
}

/** The attribute `diff` decides, or else the start of any of the file's `versions`. */
export function isBinary(repo: Repository, path: Bytes, ...versions: Bytes[]): boolean {
  const driver = attributesOf(repo, path).get("diff");
  if (typeof driver === "boolean") return !driver;
  const declared = (driver && repo.setting(`diff.${driver}.binary`)) ?? "auto";
  return declared === "auto"
    ? versions.some((bytes) => bytes.slice(0, BINARY_PROBE_BYTES).includes("\0"))
    : !isOff(declared);
}

/** Refuses this setting of the file's own `diff` driver. */
export function refuseDriver(repo: Repository, path: Bytes, name: string): void {
  if (repo.facts.unsupported.size === 0) return;
  const driver = attributesOf(repo, path).get("diff") ?? "default";
  repo.refuseSettings(`diff.${driver}.${name}`);
}

export const isStaged = (repo: Repository, path: Bytes): boolean =>
  repo.call("differences", NOTHING, INDEX, [path]).length > 0;

/** Whether `git add` would turn the file's CRLF into LF. */
function normalizes(repo: Repository, path: Bytes, bytes: Bytes): boolean {
  const attributes = attributesOf(repo, path);
  const converter = ["filter", "ident", "working-tree-encoding"].find((name) => attributes.get(name));
  if (converter)
    refuse(`git: comparing ${path}, which has the attribute ${converter},`, `Leave it out with ':!${path}'.`);
  const byDefault = attributes.has("eol") || (repo.isOn("core.autocrlf") && "auto");
  const text = attributes.get("text") ?? byDefault;
  if (!text || !bytes.includes("\r\n")) return false;
  if (text === true) return true;
  if (/\0|\r(?!\n)/.test(bytes)) return false;
  return !(isStaged(repo, path) && repo.call("content", INDEX, path, false)?.includes("\r\n"));
}

/** A file as git would store it, unless it is withheld. */
export function contentOf(repo: Repository, side: Side, path: Bytes, insist = false): Bytes | undefined {
  const bytes = repo.call("content", side, path, insist);
  return side === WORK && bytes && normalizes(repo, path, bytes) ? bytes.replaceAll("\r\n", "\n") : bytes;
}

export const isGitName = (name: Bytes): boolean => name === ".git" || name === ".git/";

export interface Others {
  untracked: Bytes[];
  ignored: Bytes[];
}

/** The files that the index lacks. With `collapse`, a folder with nothing tracked in it stands for its files. */
export function otherFiles(
  repo: Repository,
  paths: Pathspec,
  { collapse = false, withIgnored = false, useRules = true },
): Others {
  const tracked = new Map(repo.call("index", false).map(({ path, mode }) => [path, mode]));
  const trackedFolders = new Set<Bytes>();
  for (const path of tracked.keys())
    for (let end = path.indexOf("/"); end > 0; end = path.indexOf("/", end + 1))
      trackedFolders.add(path.slice(0, end + 1));

  function visit(folder: Bytes, above: IgnoreFile[], inIgnored: boolean): Others {
    const found: Others = { untracked: [], ignored: [] };
    const names = repo.call("list", folder.slice(0, -1));
    const isNew = folder !== "" && !trackedFolders.has(folder);
    const isWhole = isNew && paths.matches(folder);
    if (isNew && names.some(isGitName)) {
      if (isWhole) found[inIgnored ? "ignored" : "untracked"].push(folder);
      return found;
    }
    const hasRules = useRules && names.includes(".gitignore");
    const rules: typeof above = hasRules
      ? [{ base: toText(folder), patterns: patternsOf(repo, peek(repo, `${folder}.gitignore`)) }, ...above]
      : above;
    for (const name of names) {
      const path = folder + name;
      const bare = path.replace(/\/$/, "");
      if (isGitName(name) || tracked.get(bare) === MODE.submodule) continue;
      if (tracked.has(bare) && (bare === path || collapse || repo.call("list", bare).some(isGitName))) continue;
      if (!paths.under.some((top) => isWithin(bare, top) || isWithin(top, bare))) continue;
      const ignored = inIgnored || isIgnored(rules, toText(path));
      if (ignored && !withIgnored) continue;
      if (bare === path) {
        if (paths.matches(path)) found[ignored ? "ignored" : "untracked"].push(path);
      } else {
        const inner = visit(path, rules, ignored);
        for (const kind of ["untracked", "ignored"] as const) for (const each of inner[kind]) found[kind].push(each);
      }
      if (collapse && isWhole && found[inIgnored ? "ignored" : "untracked"].length > 0 && (inIgnored || !withIgnored))
        break;
    }
    if (!collapse || !isWhole) return found;
    if (found.untracked.length > 0) return { ...found, untracked: [folder] };
    return { untracked: [], ignored: found.ignored.length > 0 ? [folder] : [] };
  }

  const excluded = useRules ? peekSetting(repo, "core.excludesfile") + toText(repo.facts.exclude) : "";
  const excludes = [{ base: "", patterns: patternsOf(repo, excluded) }];
  const { untracked, ignored } = visit("", excludes, false);
  return { untracked: untracked.sort(), ignored: ignored.sort() };
}
