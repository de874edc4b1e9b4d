import { posix } from "node:path";
import { USUAL_ENDINGS } from "../../protocol/module-calls.ts";
import type { RunScope } from "../worker/scope.ts";
import type { Packages } from "./packages.ts";

/** The files that a path may stand for, besides itself. */
export type Guess = (path: string) => string[];

export const withEndings =
  (endings: string[]): Guess =>
  (path) =>
    endings.map((ending) => path + ending);

export const asRequire = withEndings(USUAL_ENDINGS);

export const asCompiler: Guess = (path) => [
  ...asRequire(path),
  ...[".ts", ".mts", ".cts", ".mjs", ".cjs"].map((ending) => path + ending),
  path.replace(/\.([cm]?)js$/, ".$1ts"),
];

/** Finds the real path of a module's file. */
export class Finder {
  readonly #scope: RunScope;
  readonly #packages: Packages;
  /** Only what was found: a guest may yet write what is missing. */
  readonly #found = new Map<string, string>();

  constructor(scope: RunScope, packages: Packages) {
    this.#scope = scope;
    this.#packages = packages;
  }

  exactly(path: string): string | undefined {
    const { files } = this.#scope;
    let real = this.#found.get(path);
    if (real === undefined && files.kind(path) === "file") {
      real = files.realpath(path);
      this.#found.set(path, real);
    }
    return real;
  }

  file(path: string, guess: Guess): string | undefined {
    let found = this.exactly(path);
    if (found === undefined) for (const candidate of guess(path)) found ??= this.exactly(candidate);
    return found;
  }

  /** The folder's `main`, or its index. */
  entryOf(folder: string, guess: Guess): string | undefined {
    if (this.#scope.files.kind(folder) !== "directory") return undefined;
    const main = this.#packages.at(folder)?.fields.main;
    const entry = typeof main === "string" && main !== "" ? posix.resolve(folder, main) : undefined;
    const named = entry && (this.file(entry, guess) ?? this.file(`${entry}/index`, guess));
    return named ?? this.file(`${folder}/index`, guess);
  }
}
