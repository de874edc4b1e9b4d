import { posix } from "node:path";
import type { RunScope } from "../worker/scope.ts";

/** A package.json. It is a guest's file, so any field may hold anything. */
export interface Manifest {
  folder: string;
  fields: { name?: unknown; type?: unknown; main?: unknown; exports?: unknown; imports?: unknown };
}

export function nodeError(code: string, message: string, Kind = Error): Error {
  return Object.assign(new Kind(message), { code });
}

/** The package.json files that one run has met. */
export class Packages {
  readonly #scope: RunScope;
  readonly #manifests = new Map<string, Manifest>();

  constructor(scope: RunScope) {
    this.#scope = scope;
  }

  /** The manifest of a package that the guest named, read through the gate. */
  at(folder: string): Manifest | undefined {
    const { files } = this.#scope;
    return this.#read(folder, (path) => (files.kind(path) === "file" ? files.readText(path) : undefined));
  }

  /** The nearest manifest above a file. The guest did not ask for it, so one that the gate hides is no refusal. */
  around(file: string): Manifest | undefined {
    for (const folder of foldersAbove(file)) {
      if (folder.endsWith("/node_modules")) break;
      const manifest = this.#read(folder, (path) => this.#scope.files.peekText(path));
      if (manifest) return manifest;
    }
    return undefined;
  }

  #read(folder: string, read: (path: string) => string | undefined): Manifest | undefined {
    const known = this.#manifests.get(folder);
    if (known) return known;
    const path = `${folder}/package.json`;
    const text = read(path);
    if (text === undefined) return undefined;
    const manifest = { folder, fields: parseManifest(path, text) };
    this.#manifests.set(folder, manifest);
    return manifest;
  }
}

function parseManifest(path: string, text: string): Manifest["fields"] {
  try {
    const { name, type, main, exports, imports } = JSON.parse(text.replace(/^\uFEFF/, ""));
    return { name, type, main, exports, imports };
  } catch {
    throw nodeError("ERR_INVALID_PACKAGE_CONFIG", `Invalid package config ${path}.`);
  }
}

/** Nearest first, without the root, which holds no files. */
export function* foldersAbove(file: string): Generator<string> {
  for (let folder = posix.dirname(file); folder.length > 1; folder = posix.dirname(folder)) yield folder;
}
