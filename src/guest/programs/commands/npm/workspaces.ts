import { isWithin } from "../../../../util/paths.ts";
import { type Bytes, Failure, type Files, fromText, joinPath, refuse } from "../../system.ts";
import { type Package, packageAt, stringsOf } from "./packages.ts";

function expand(files: Files, folder: Bytes, [part, ...rest]: Bytes[]): Bytes[] {
  if (!files.isDirectory(folder)) return [];
  if (part === undefined) return [folder];
  if (part !== "*" && part !== "**") return expand(files, joinPath(folder, part), rest);
  const names = files.list(folder).filter(({ name }) => name[0] !== "." && name !== "node_modules");
  const below = names.flatMap(({ name }) =>
    expand(files, joinPath(folder, name), part === "*" ? rest : [part, ...rest]),
  );
  return part === "*" ? below : [...expand(files, folder, rest), ...below];
}

/** The workspaces of `root` that `wanted` names, by their names or folders, or else all of them. */
export async function workspacesOf(files: Files, root: Package, wanted: Bytes[]): Promise<Package[]> {
  const declared = root.fields.workspaces as { packages?: unknown } | undefined;
  const folders = new Set<Bytes>();
  for (const pattern of stringsOf(declared?.packages ?? declared).values()) {
    const parts = pattern.split("/").filter((part) => part !== "" && part !== ".");
    if (parts.some((part) => /[*?[{!]/.test(part) && !/^\*\*?$/.test(part)))
      refuse(`npm: the workspace pattern ${pattern}`, "Use --prefix.");
    for (const folder of expand(files, root.folder, parts)) if (folder !== root.folder) folders.add(folder);
  }
  const all: Package[] = [];
  for (const folder of folders) all.push(...[await packageAt(files, folder)].flatMap((found) => found ?? []));
  const isNamed = ({ folder, fields }: Package, name: Bytes): boolean =>
    fromText(`${fields.name}`) === name || (files.isDirectory(name) && isWithin(folder, files.realpath(name)));
  const chosen =
    wanted.length === 0 ? all : [...new Set(wanted.flatMap((name) => all.filter((each) => isNamed(each, name))))];
  if (chosen.length === 0) throw new Failure(`No workspaces found${wanted.length > 0 ? `: ${wanted.join(" ")}` : "."}`);
  return chosen;
}
