import { Failure, fromText, systemError, toText } from "../../system.ts";
import type { Reader } from "./reader.ts";
import type { Runtime } from "./runtime.ts";
import { type Table, toNumber, UNSET } from "./values.ts";

export const FATAL_STATUS = 2;

export interface FileHooks {
  /** After `failed`, the file is an error unless this skips it. */
  begin(name: string, failed: boolean): Promise<void>;
  end(): Promise<void>;
}

/** The records of the files in `ARGV`, one file after another. */
export class MainInput {
  readonly #runtime: Runtime;
  readonly #hooks: FileHooks;
  #reader: Reader | undefined;
  #skips = false;
  #argument = 0;
  #hasOpened = false;

  constructor(runtime: Runtime, hooks: FileHooks) {
    this.#runtime = runtime;
    this.#hooks = hooks;
  }

  /** Makes the next record current, if that needs no waiting. */
  next(): boolean {
    return !this.#skips && this.#makeCurrent(this.#count(this.#reader?.take(this.#runtime.recordSeparator())));
  }

  async wait(): Promise<boolean> {
    const line = await this.getline();
    return line !== 0 && this.#makeCurrent(line);
  }

  async getline(): Promise<string | 0> {
    while (this.#reader || (await this.#openNext())) {
      const line = this.#skips ? undefined : this.#count(await this.#reader?.read(this.#runtime.recordSeparator()));
      if (line !== undefined) return line;
      this.close();
      await this.#hooks.end();
    }
    return 0;
  }

  skipFile(): void {
    this.#skips = true;
  }

  close(): void {
    this.#reader?.stream.close();
    this.#reader = undefined;
  }

  #count(line: string | undefined): string | undefined {
    if (line === undefined) return undefined;
    const { globals } = this.#runtime;
    globals.$NR = toNumber(globals.$NR) + 1;
    globals.$FNR = toNumber(globals.$FNR) + 1;
    globals.$RT = (this.#reader as Reader).terminator;
    return line;
  }

  #makeCurrent(line: string | undefined): boolean {
    if (line !== undefined) this.#runtime.record.read(line);
    return line !== undefined;
  }

  async #openNext(): Promise<boolean> {
    const runtime = this.#runtime;
    const { globals, process } = runtime;
    while (this.#argument + 1 < toNumber(globals.$ARGC)) {
      const name = runtime.text((globals.$ARGV as Table).get(`${++this.#argument}`) ?? UNSET);
      if (name === "" || runtime.assign(fromText(name))) continue;
      this.#hasOpened = true;
      globals.$ARGIND = this.#argument;
      if (process.files.isDirectory(fromText(name))) {
        process.warn(`warning: command line argument \`${fromText(name)}' is a directory: skipped`);
      } else if (await this.#open(name)) return true;
    }
    if (this.#hasOpened) return false;
    this.#hasOpened = true;
    return this.#open("-");
  }

  async #open(name: string): Promise<boolean> {
    const { globals, io } = this.#runtime;
    let problem = "";
    try {
      this.#reader = io.open(name);
    } catch (thrown) {
      problem = systemError(thrown).message;
    }
    globals.$FILENAME = name;
    globals.$FNR = 0;
    globals.$ERRNO = toText(problem);
    this.#skips = false;
    await this.#hooks.begin(name, problem !== "");
    if (!problem || this.#skips) return !problem;
    throw new Failure(`fatal: cannot open file \`${fromText(name)}' for reading: ${problem}`, FATAL_STATUS);
  }
}
