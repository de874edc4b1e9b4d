const SLASH = 47;

/** The folder that holds `path`. The workspace itself is `.`. */
export function parentOf(path: string): string {
  const slash = path.lastIndexOf("/");
  return slash < 0 ? "." : path.slice(0, slash);
}

export function nameOf(path: string): string {
  return path.slice(path.lastIndexOf("/") + 1);
}

export function childOf(folder: string, name: string): string {
  return folder === "." ? name : `${folder}/${name}`;
}

/** Whether `path` is `folder`, or starts with it and a slash. So no other path is within `.` or `/`. */
export function isWithin(path: string, folder: string): boolean {
  if (path.length === folder.length) return path === folder;
  return path.length > folder.length && path.charCodeAt(folder.length) === SLASH && path.startsWith(folder);
}

/** A sorted copy, in which each folder comes directly before all that it holds. */
export function inTreeOrder<T extends { path: string }>(items: Iterable<T>): T[] {
  return Array.from(items, (item) => ({ item, key: item.path.replaceAll("/", "\0") }))
    .sort((a, b) => (a.key < b.key ? -1 : Number(a.key > b.key)))
    .map(({ item }) => item);
}
