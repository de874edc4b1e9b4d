import type { Writable } from "node:stream";
import { nextTick } from "../kernel/loop.ts";
import { load } from "../kernel.ts";
import { forEachMove } from "./readline/cursor.ts";
import { type Answered, ASK, LineEmitter } from "./readline/interface.ts";
import { errors } from "./shared/checks.ts";
import { keepNames } from "./shared/show.ts";
import { PROMISIFIED } from "./shared/symbols.ts";

type Arguments = ConstructorParameters<typeof LineEmitter>;

class Interface extends LineEmitter {
  question(query: string, options?: Answered | { signal?: AbortSignal }, answered?: Answered): void {
    if (typeof options === "function") this[ASK](query, undefined, options);
    else if (answered) this[ASK](query, options?.signal, answered);
  }
}

class PromisingInterface extends LineEmitter {
  question(query: string, { signal }: { signal?: AbortSignal } = {}): Promise<string> {
    return new Promise((resolve, reject) => {
      this[ASK](query, signal, resolve, () => reject(errors().aborted(signal as AbortSignal)));
    });
  }
}
Object.assign(Interface.prototype.question, { [PROMISIFIED]: PromisingInterface.prototype.question });

class Readline {
  readonly #stream: Writable;
  readonly #autoCommit: boolean;
  #pending = "";

  static {
    const moves = forEachMove(
      (spell) =>
        function (this: Readline, ...args: number[]): Readline {
          if (this.#autoCommit) nextTick(() => this.#stream.write(spell(...args)));
          else this.#pending += spell(...args);
          return this;
        },
    );
    Object.assign(Readline.prototype, moves);
  }

  constructor(stream: Writable, { autoCommit = false } = {}) {
    this.#stream = stream;
    this.#autoCommit = autoCommit;
  }

  commit(): Promise<unknown> {
    const written = new Promise((resolve) => this.#stream.write(this.#pending, resolve));
    this.rollback();
    return written;
  }

  rollback(): this {
    this.#pending = "";
    return this;
  }
}

keepNames({ Readline, Interface: PromisingInterface });

export default {
  Interface,
  createInterface: (...args: Arguments): Interface => new Interface(...args),
  ...forEachMove((spell) => (stream: Writable | undefined, ...args: unknown[]): boolean => {
    const done = args.find((arg) => typeof arg === "function") as (() => void) | undefined;
    if (!stream && done) nextTick(done);
    return stream?.write(spell(...args.filter((arg) => typeof arg === "number")), done) ?? true;
  }),
  emitKeypressEvents: (stream: NodeJS.EventEmitter, options?: object): void =>
    load("node/readline/keys").emitKeypressEvents(stream, options),
  promises: {
    Interface: PromisingInterface,
    Readline,
    createInterface: (...args: Arguments): PromisingInterface => new PromisingInterface(...args),
  },
};
