import { type Output, stderr, stdout } from "../lib/stdio.ts";
import { consoleMethods, type Settings } from "./console/methods.ts";
import { errors } from "./shared/checks.ts";
import { keepNames } from "./shared/show.ts";

type Method = (...args: never[]) => void;

class Console {
  readonly #methods: Record<string, Method>;

  constructor(first: Output | Settings, second?: Output) {
    const settings = typeof (first as Output)?.write === "function" ? { stdout: first, stderr: second } : first;
    if (typeof (settings as Settings)?.stdout?.write !== "function") {
      const message = "Console expects a writable stream instance for stdout";
      throw errors().coded(TypeError, "ERR_CONSOLE_WRITABLE_STREAM", message);
    }
    this.#methods = consoleMethods(settings as Settings);
    // Through the prototype, so that a subclass can override a method. Few scripts make a console, so it is filled late.
    const [shared, own] = [Console.prototype, this] as unknown as [Record<string, Method>, Record<string, Method>];
    for (const name in this.#methods) {
      shared[name] ??= function (this: Console, ...args): void {
        this.#methods[name]?.(...args);
      };
      own[name] = (own[name] as Method).bind(this);
    }
  }
}

keepNames({ Console });

export default Object.assign(consoleMethods({ stdout, stderr }), { Console });
