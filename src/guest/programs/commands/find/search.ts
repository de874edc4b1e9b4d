import { type Bytes, Failure, type Process, type Stat } from "../../system.ts";

export interface Entry {
  readonly path: Bytes;
  /** The operand that led here. */
  readonly start: Bytes;
  readonly depth: number;
  readonly type: number;
  /** Looks only when asked: a listing gives most searches all that they need. */
  stat(): Stat;
  isPruned: boolean;
}

export type Predicate = (entry: Entry) => boolean | Promise<boolean>;

const FLUSH_BYTES = 65_536;

/** One run of `find`: the words that are left to parse, the settings that they made, and the output. */
export class Search {
  readonly process: Process;
  readonly words: Bytes[];
  readonly startedMs = Date.now();
  /** What is left to do after the walk. */
  readonly endings: (() => Promise<void> | void)[] = [];
  /** The greatest depth at which a symbolic link is followed. */
  followsTo = -1;
  minDepth = 0;
  maxDepth = Infinity;
  contentsFirst = false;
  regexType = "emacs";
  countsFromDayStart = false;
  hasQuit = false;
  #printed: Bytes = "";

  constructor(process: Process) {
    this.process = process;
    this.words = [...process.args];
  }

  /** The next word, as the argument of `name`. */
  take(name = ""): Bytes {
    const word = this.words.shift();
    if (word === undefined) throw new Failure(`missing argument to \`${name}'`);
    return word;
  }

  print(bytes: Bytes): Promise<void> | void {
    this.#printed += bytes;
    if (this.#printed.length >= FLUSH_BYTES) return this.flush();
  }

  flush(): Promise<void> | void {
    const printed = this.#printed;
    this.#printed = "";
    if (printed) return this.process.stdout.write(printed);
  }

  async fail(message: Bytes): Promise<void> {
    await this.flush();
    this.process.fail(message);
  }
}
