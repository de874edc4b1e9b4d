import { randomUUID } from "node:crypto";
import fs from "node:fs";
import { isUint8Array } from "node:util/types";
import { Volume } from "memfs";
import { misuse } from "../protocol/errors.ts";
import { isWithin, parentOf } from "../util/paths.ts";
import { printableLine } from "../util/printable.ts";
import { DEFAULT_WORKSPACE_MB, VolumeBound } from "./bound.ts";
import { type Readable, routedFiles } from "./host-files.ts";
import { likeLinux } from "./memfs.ts";
import { pathInside } from "./paths.ts";
import type { SizeChange, Workspace } from "./types.ts";

/** Not `/workspace`, where many hosts keep their own code: a tenant's files would then stand in for those. */
const MEMORY_ROOT = "/:memory:";

export type InitialFiles = Record<string, string | Uint8Array>;

/** A volume is used in place, with its `/` as the workspace. Other files are copied into a new one. */
export function memoryWorkspace(files: InitialFiles | Volume, maxMb = DEFAULT_WORKSPACE_MB): Workspace {
  const volume = isVolume(files) ? files : new Volume();
  const bound = new VolumeBound(volume, maxMb);
  if (!isVolume(files)) fill(volume, files, bound);
  return {
    id: randomUUID(),
    inMemory: true,
    volume,
    root: MEMORY_ROOT,
    fs: likeLinux(volume),
    hostFiles: routedFiles((file) =>
      isWithin(file, MEMORY_ROOT) ? [volume as unknown as Readable, MEMORY_ROOT] : [fs, ""],
    ),
    at: (path) => `/${path}`,
    admit: (changes) => bound.admit(changes),
  };
}

/** The caller's copy of memfs need not be ours. */
function isVolume(files: InitialFiles | Volume): files is Volume {
  return typeof (files as Volume)._core?.getLinkOrThrow === "function";
}

function fill(volume: Volume, files: InitialFiles, bound: VolumeBound): void {
  const entries = entriesOf(files);
  using _room = bound.admit(
    Array.from(entries, ([path, content]): SizeChange => {
      return { path, from: undefined, to: content === null ? 0 : Buffer.byteLength(content) };
    }),
  );
  volume.chmodSync("/", 0o755);
  for (const [path, content] of entries) {
    if (content === null) volume.mkdirSync(`/${path}`, 0o755);
    else volume.writeFileSync(`/${path}`, content, { mode: 0o644 });
  }
}

/** Each file, after the folders that hold it. A folder has null. */
function entriesOf(files: InitialFiles): Map<string, string | Uint8Array | null> {
  if (![Object.prototype, null].includes(Object.getPrototypeOf(files)) || "__vol" in files) {
    misuse("createRuntime: options.files must be a plain object of text or bytes by path, or a memfs Volume.");
  }
  const entries = new Map<string, string | Uint8Array | null>();
  const add = (path: string, content: string | Uint8Array | null): void => {
    if (content === null && (path === "." || entries.get(path) === null)) return;
    if (path === "." || entries.has(path)) {
      misuse(`createRuntime: options.files names '${printableLine(path)}' twice, or as both a file and a folder.`);
    }
    add(parentOf(path), null);
    entries.set(path, content);
  };
  for (const [name, content] of Object.entries(files)) {
    const isFolder = name.endsWith("/");
    if (isFolder ? content !== "" : typeof content !== "string" && !isUint8Array(content)) {
      const wanted = isFolder ? 'ends in /, so it is a folder, and must be ""' : "must be text or a Uint8Array";
      misuse(`createRuntime: in options.files, '${printableLine(name)}' ${wanted}.`);
    }
    add(pathInside("createRuntime", name), isFolder ? null : content);
  }
  return entries;
}
