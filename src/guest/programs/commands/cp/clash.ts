import { DIRECTORY } from "../../../../protocol/file-calls.ts";
import { type Bytes, isSameFile, type Process, quote, type Stat } from "../../system.ts";
import { confirm } from "../shared/operands.ts";
import type { Pair } from "../shared/targets.ts";

export const CLASH_OPTIONS = {
  force: "-f --force",
  ask: "-i --interactive",
  keep: "-n --no-clobber",
  update: "-u --update",
} as const;

/** Decides for one run of `cp` or `mv` whether a source may take the place of what is at its target. */
export class Clashes {
  readonly #process: Process;
  readonly #manner: string | undefined;
  readonly #onlyNewer: boolean;
  /** Targets that this run has written, which a second source of the same name must not destroy. */
  readonly written = new Set<Bytes>();

  constructor(process: Process, manner: string | undefined, onlyNewer: boolean) {
    this.#process = process;
    this.#manner = manner;
    this.#onlyNewer = onlyNewer;
  }

  async mayReplace({ source, target }: Pair, from: Stat, to: Stat, isSame = isSameFile(from, to)): Promise<boolean> {
    const process = this.#process;
    const isMerge = from.type === DIRECTORY && process.name === "cp";
    if (this.#manner === "keep" && !isMerge) return false;
    if (isSame) return this.#deny(`${quote(source)} and ${quote(target)} are the same file`);
    if (from.type !== DIRECTORY && this.#onlyNewer && from.mtimeMs <= to.mtimeMs) return false;
    if (this.#manner === "ask" && !isMerge && !(await confirm(process, `overwrite ${quote(target)}`))) return false;
    if (from.type === DIRECTORY) {
      return (
        to.type === DIRECTORY ||
        this.#deny(`cannot overwrite non-directory ${quote(target)} with directory ${quote(source)}`)
      );
    }
    if (to.type === DIRECTORY) return this.#deny(`cannot overwrite directory ${quote(target)} with non-directory`);
    return (
      !this.written.has(target) || this.#deny(`will not overwrite just-created ${quote(target)} with ${quote(source)}`)
    );
  }

  #deny(message: Bytes): false {
    this.#process.fail(message);
    return false;
  }
}
