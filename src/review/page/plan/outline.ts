import type { NumberedOperation } from "../../../index.ts";

/** A row of the file tree. */
export interface Node {
  name: string;
  depth: number;
  /** The steps on it, and on all that is in it. */
  numbers: number[];
  /** The kind of the last step on the path itself. */
  kind?: NumberedOperation["kind"];
  /** A folder's path. */
  folder?: string;
}

interface Branch extends Pick<Node, "numbers" | "kind"> {
  children: Map<string, Branch>;
}

function branchesOf(steps: readonly NumberedOperation[]): Branch["children"] {
  const top: Branch["children"] = new Map();
  for (const { n, kind, path, name } of steps) {
    // No file has a slash in its name, so none can share the effects' folder.
    const names = path?.split("/") ?? ["/effects", `${n}. ${name}`];
    let level = top;
    for (const [index, part] of names.entries()) {
      const branch: Branch = level.get(part) ?? { numbers: [], children: new Map() };
      level.set(part, branch);
      branch.numbers.push(n);
      if (index === names.length - 1) branch.kind = kind;
      level = branch.children;
    }
  }
  return top;
}

/** The rows that show while the `folded` folders are closed. A folder that holds only a folder shares its row. */
export function outline(steps: readonly NumberedOperation[], folded: ReadonlySet<string>): Node[] {
  const rows: Node[] = [];
  const add = (name: string, { numbers, kind, children }: Branch, parent: string, depth: number): void => {
    const [[onlyName, only] = []] = children;
    if (children.size === 1 && only?.children.size) {
      add(`${name}/${onlyName}`, { ...only, numbers }, parent, depth);
      return;
    }
    const folder = children.size > 0 ? `${parent}/${name}` : undefined;
    rows.push({ name: name.replace(/^\//, ""), depth, numbers, kind, folder });
    if (folder && !folded.has(folder)) for (const [inner, child] of children) add(inner, child, folder, depth + 1);
  };
  for (const [name, branch] of branchesOf(steps)) add(name, branch, "", 0);
  return rows;
}
