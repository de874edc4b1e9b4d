import { posix } from "node:path";
import { isOff, parseConfig, type Setting } from "../../protocol/git-calls.ts";
import { addSetting, NAMES_A_FILE, noSettings, type Settings } from "../../protocol/git-settings.ts";
import { quietly } from "../fs/errno.ts";
import { guestPath } from "../fs/inode.ts";
import type { View } from "../fs/view.ts";
import { type Budget, fatal, fromByteString, GitFolder, toByteString, unsupported } from "./folder.ts";

/** As in git. */
const MAX_INCLUDE_DEPTH = 10;
/** `**` is one token only as a whole segment. */
const TOKEN = /(?<=^|\/)\*\*(?:\/|$)|./gs;

/**
 * Leaves out included files, as git does when it reads a repository's format and `core.worktree`.
 * `git sparse-checkout` moves some settings to a second file.
 */
export function ownSettings(folder: GitFolder): Setting[] {
  const settings = parseConfig(folder.text("config"));
  if (isOff(new Map(settings).get("extensions.worktreeconfig") ?? "false")) return settings;
  return [...settings, ...parseConfig(folder.text("config.worktree"))];
}

/** Resolves a setting's path from the folder `from`, to a path in the workspace. Nothing if it leads outside. */
function placeOf(root: string, from: string, value: string): string | undefined {
  const place = posix.relative(root, posix.resolve(root, from, fromByteString(value)));
  return /^~|^%\(prefix\)|\0/.test(value) || /^(?:\.\.(?:\/|$)|$)/.test(place) ? undefined : place;
}

/** Nothing for a pattern with a class or an escape. As a regular expression, many stars could stall the worker. */
function matches(pattern: string, text: string, budget: Budget): boolean | undefined {
  if (/[[\\]/.test(pattern)) return undefined;
  /** Whether the tokens so far match the text's first 0, 1, 2… characters. */
  let matched = Array.from({ length: text.length + 1 }, (_, length) => length === 0);
  for (const [token] of pattern.replace(/\/$/, "/**").matchAll(TOKEN)) {
    budget.tick();
    const [before, shortest] = [matched, matched.indexOf(true)];
    if (shortest < 0) return false;
    matched = [];
    for (const [length, wasMatched] of before.entries()) {
      const last = text[length - 1];
      if (token === "**") matched.push(length >= shortest);
      else if (token === "**/") matched.push(wasMatched || (length > shortest && last === "/"));
      else if (token === "*") matched.push(wasMatched || (matched[length - 1] === true && last !== "/"));
      else matched.push(before[length - 1] === true && (token === "?" ? last !== "/" : last === token));
    }
  }
  return matched.at(-1);
}

/**
 * Whether the condition of an `includeIf` holds, or nothing if we cannot tell. `hasconfig` is never evaluated: a file
 * that a guest has edited could use it to test guesses at a remote's token.
 */
function holds(condition: string, folder: GitFolder, root: string, from: string): boolean | undefined {
  const [, kind, pattern = ""] = /^(gitdir|gitdir\/i|onbranch):(?!~)(.*)/s.exec(condition) ?? [];
  if (!kind) return undefined;
  if (kind === "onbranch") {
    const branch = /^ref: refs\/heads\/([^\r\n]+)/.exec(folder.text("HEAD"))?.[1];
    return branch !== undefined && matches(pattern, branch, folder.budget);
  }
  const onHost = (path: string): string => toByteString(posix.resolve(root, path));
  const whole = pattern.startsWith("./") ? onHost(from) + pattern.slice(1) : pattern.replace(/^(?!\/)/, "**/");
  const cased = (text: string): string => (kind === "gitdir" ? text : text.toLowerCase());
  return matches(cased(whole), cased(onHost(folder.path)), folder.budget);
}

/** What a guest may know of a repository's settings. An included file is read as `.git/config` is, past the gate. */
export function readSettings(view: View, folder: GitFolder, top: string, own: Setting[]): Settings {
  const { root } = view.disk;
  const workspace = new GitFolder(view.disk, ".", folder.budget);

  function* withIncluded(settings: Setting[], from: string, depth: number): Generator<Setting> {
    for (const [key, value] of settings) {
      yield [key, value];
      const [isInclude, condition] = /^include(?:if\.(.*))?\.path$/s.exec(key) ?? [];
      const place = isInclude && placeOf(root, from, value);
      const applies = condition === undefined || holds(condition, folder, root, from);
      if (!place || applies === false) continue;
      if (depth > MAX_INCLUDE_DEPTH) fatal(`exceeded maximum include depth (${MAX_INCLUDE_DEPTH})`);
      const included = withIncluded(parseConfig(workspace.text(place)), posix.dirname(place), depth + 1);
      if (applies) yield* included;
      // The condition is not named, since it may hold a URL.
      else if (included.some((setting) => addSetting(noSettings(), ...setting)))
        unsupported("An includeIf whose condition has hasconfig, ~, [ or \\, and whose file changes git's output,");
    }
  }

  /** The guest reads the file itself, and learns its name only if it may. */
  function readablePath(value: string): string {
    const place = placeOf(root, top, value);
    const found = place === undefined ? undefined : quietly(() => view.paths.locate(guestPath(place), true));
    return found?.inode && view.paths.isReadable(found) ? toByteString(guestPath(found.path)) : "";
  }

  const settings = noSettings();
  for (const [key, value] of withIncluded(own, folder.path, 1))
    addSetting(settings, key, NAMES_A_FILE.includes(key) ? readablePath(value) : value);
  return settings;
}
