import { type Bytes, baseName, dirName, Failure, type Files, fromText, joinPath, toText } from "../../system.ts";

/** A folder with a package.json. Its fields are text, not bytes, and may be anything. */
export interface Package {
  folder: Bytes;
  fields: Record<string, unknown>;
}

/** A folder, and then each one above it. */
export function upFrom(folder: Bytes): Bytes[] {
  return folder === "/" ? [folder] : [folder, ...upFrom(dirName(folder))];
}

export const binFolders = (folder: Bytes): Bytes[] => upFrom(folder).map((each) => joinPath(each, "node_modules/.bin"));

/** The members of a field that are strings, as bytes. */
export function stringsOf(field: unknown): Map<Bytes, Bytes> {
  const entries = Object.entries(typeof field === "object" ? (field ?? {}) : {});
  return new Map(
    entries.flatMap(([name, value]) => (typeof value === "string" ? [[fromText(name), fromText(value)]] : [])),
  );
}

export async function packageAt(files: Files, folder: Bytes): Promise<Package | undefined> {
  const path = joinPath(folder, "package.json");
  if (!files.find(path)) return undefined;
  const text = toText(await files.read(path)).replace(/^\uFEFF/, "");
  try {
    return { folder, fields: Object(JSON.parse(text)) };
  } catch (error) {
    throw new Failure(`${path} is not valid JSON: ${fromText((error as Error).message)}`);
  }
}

export async function firstPackage(files: Files, folders: Bytes[]): Promise<Package | undefined> {
  for (const folder of folders) {
    const found = await packageAt(files, folder);
    if (found) return found;
  }
  return undefined;
}

export function installed(files: Files, from: Bytes, name: Bytes): Promise<Package | undefined> {
  return firstPackage(
    files,
    upFrom(from).map((folder) => joinPath(folder, `node_modules/${name}`)),
  );
}

/** Each of a package's programs by name, with its path. */
export function binsOf({ folder, fields }: Package): Map<Bytes, Bytes> {
  const bins = stringsOf(typeof fields.bin === "string" ? { [baseName(`${fields.name}`)]: fields.bin } : fields.bin);
  return new Map(bins.entries().map(([name, path]) => [name, joinPath(folder, path)]));
}
