import { DIRECTORY, SYMLINK } from "../../../../protocol/file-calls.ts";
import { type Bytes, type Files, patternMatcher, unlessFailed } from "../../system.ts";
import { ShellError } from "../control.ts";
import type { Shell } from "../shell.ts";
import { escapePattern, joined, type Segment } from "./segments.ts";

type Entry = ReturnType<Files["list"]>[number];

function isGlob({ options }: Shell, pattern: Bytes): boolean {
  const bare = pattern.replace(/\\./gs, "_");
  return /[*?]|\[[^/]+\]/.test(bare) || (options.has("extglob") && /[+@!]\(/.test(bare));
}

/** The paths that a field matches, or what stands in for them if there are none. */
export function expandGlob(shell: Shell, field: Segment[]): Bytes[] {
  const text = joined(field);
  const { options } = shell;
  if (options.has("noglob") || !field.some(({ kind, text }) => kind !== "quoted" && /[*?[(]/.test(text))) return [text];
  const pattern = joined(field, escapePattern);
  if (!isGlob(shell, pattern)) return [text];
  const components = pattern.split("/");
  let paths = [""];
  for (const [index, component] of components.entries()) {
    paths = step(shell, paths, component, index === components.length - 1, components[index + 1] === "");
  }
  paths = [...new Set(paths)].filter(Boolean).sort();
  if (paths.length === 0 && options.has("failglob")) throw new ShellError(`no match: ${text}`);
  return paths.length > 0 || options.has("nullglob") ? paths : [text];
}

/** Each of `folders` is empty or ends with a slash, and so does each result unless this is the last component. */
function step(shell: Shell, folders: Bytes[], component: Bytes, isLast: boolean, endsInSlash: boolean): Bytes[] {
  const { files, options } = shell;
  const slash = isLast ? "" : "/";
  if (!isGlob(shell, component)) {
    const paths = folders.map((folder) => folder + component.replace(/\\(.)/gs, "$1") + slash);
    return isLast && component !== ""
      ? paths.filter((path) => files.find(path, false))
      : paths.filter((path) => !isLast || files.isDirectory(path));
  }
  const showsHidden = options.has("dotglob") || /^(\\?\.|[@*+?]\((.*\|)?\.)/.test(component);
  const entriesOf = (folder: Bytes): Entry[] =>
    unlessFailed(() => files.list(folder || "."))?.filter(({ name }) => showsHidden || name[0] !== ".") ?? [];
  const leadsToFolder = (folder: Bytes, { name, type }: Entry): boolean =>
    type === DIRECTORY || (type === SYMLINK && files.isDirectory(folder + name));

  if (component === "**" && options.has("globstar")) {
    const below = (folder: Bytes): Bytes[] =>
      entriesOf(folder).flatMap((entry) => {
        const path = folder + entry.name;
        if (entry.type === DIRECTORY) return [path + slash, ...below(`${path}/`)];
        return isLast || (endsInSlash && leadsToFolder(folder, entry)) ? [path + slash] : [];
      });
    return folders.filter((folder) => files.isDirectory(folder || ".")).flatMap((folder) => [folder, ...below(folder)]);
  }
  const matches = patternMatcher(component, {
    extended: options.has("extglob"),
    ignoreCase: options.has("nocaseglob"),
    decode: shell.locale.decode,
  });
  return folders.flatMap((folder) =>
    entriesOf(folder)
      .filter((entry) => matches(entry.name) && (isLast || leadsToFolder(folder, entry)))
      .map(({ name }) => folder + name + slash),
  );
}
