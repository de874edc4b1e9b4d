import { type ConsoleSettings, consoleMethods } from "./console/methods.ts";
import { loaded, outputs, type TextOutput } from "./process/stdio.ts";
import { errors } from "./shared/checks.ts";
import { withLazy } from "./shared/lazy.ts";
import { keepNames } from "./shared/show.ts";

type Method = (...args: never[]) => void;

class Console {
  readonly #methods: Record<string, Method>;

  constructor(first: TextOutput | ConsoleSettings, second?: TextOutput) {
    const settings = typeof (first as TextOutput)?.write === "function" ? { stdout: first, stderr: second } : first;
    if (typeof (settings as ConsoleSettings)?.stdout?.write !== "function") {
      const message = "Console expects a writable stream instance for stdout";
      throw errors().coded(TypeError, "ERR_CONSOLE_WRITABLE_STREAM", message);
    }
    this.#methods = consoleMethods(settings as ConsoleSettings);
    // Through the prototype, so that a subclass can override a method. Few scripts make a console, so it is filled late.
    const [shared, own] = [Console.prototype, this] as unknown as [Record<string, Method>, Record<string, Method>];
    for (const name of Object.keys(this.#methods)) {
      shared[name] ??= function (this: Console, ...args): void {
        this.#methods[name]?.(...args);
      };
      own[name] = (own[name] as Method).bind(this);
    }
  }
}

keepNames({ Console });

const standard: ConsoleSettings = {
  get stdout(): TextOutput {
    return console._stdout;
  },
  get stderr(): TextOutput {
    return console._stderr;
  },
};

/** As in Node, it keeps the streams that `process` has when it first prints. */
const console = withLazy(Object.assign(consoleMethods(standard), { Console }), {
  _stdout: () => (loaded.process ?? outputs).stdout,
  _stderr: () => (loaded.process ?? outputs).stderr,
});

export default console;
