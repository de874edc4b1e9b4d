import { type ConsoleSettings, consoleMethods } from "./console/methods.ts";
import { loaded, outputs, type TextOutput } from "./process/stdio.ts";
import { callable } from "./shared/callable.ts";
import { checkInteger, checkObject, errors } from "./shared/checks.ts";
import { withLazy } from "./shared/lazy.ts";
import { keepNames } from "./shared/show.ts";

type Method = (...args: never[]) => void;

function checkSettings({
  stdout,
  stderr = stdout,
  colorMode = "auto",
  inspectOptions,
  groupIndentation = 2,
}: ConsoleSettings): void {
  for (const [name, output] of Object.entries({ stdout, stderr })) {
    if (typeof output?.write === "function") continue;
    throw errors().coded(
      TypeError,
      "ERR_CONSOLE_WRITABLE_STREAM",
      `Console expects a writable stream instance for ${name}`,
    );
  }
  if (typeof colorMode !== "boolean" && colorMode !== "auto") {
    throw errors().wrongValue("colorMode", colorMode, "must be one of: 'auto', true, false");
  }
  checkInteger(groupIndentation, "groupIndentation", 0, 1000);
  if (inspectOptions !== undefined) checkObject(inspectOptions, "options.inspectOptions");
}

class Instance {
  readonly #methods: Record<string, Method>;

  constructor(first: TextOutput | ConsoleSettings, stderr?: TextOutput, ignoreErrors?: boolean) {
    const isOutput = !first || typeof (first as TextOutput).write === "function";
    const settings = (isOutput ? { stdout: first, stderr, ignoreErrors } : first) as ConsoleSettings;
    checkSettings(settings);
    if (settings.colorMode !== undefined && "colors" in (settings.inspectOptions ?? {})) {
      const message = 'Option "options.inspectOptions.color" cannot be used in combination with option "colorMode"';
      throw errors().coded(TypeError, "ERR_INCOMPATIBLE_OPTION_PAIR", message);
    }
    this.#methods = consoleMethods(settings);
    // Through the prototype, so that a subclass can override a method. Few scripts make a console, so it is filled late.
    const [shared, own] = [Instance.prototype, this] as unknown as [Record<string, Method>, Record<string, Method>];
    for (const name of Object.keys(this.#methods)) {
      shared[name] ??= {
        forward(this: Instance, ...args: never[]): void {
          this.#methods[name]?.(...args);
        },
      }.forward;
      own[name] = Object.defineProperty((own[name] as Method).bind(this), "name", { value: name });
    }
  }

  /** The global console is a plain object, which is cheaper to make. */
  static [Symbol.hasInstance](value: object): boolean {
    // biome-ignore lint/complexity/noThisInStatic: it may be a subclass.
    const { prototype } = this;
    return (
      (value === console && prototype === Instance.prototype) || Object.prototype.isPrototypeOf.call(prototype, value)
    );
  }
}

const Console = callable(Instance);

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
const console: Record<"_stdout" | "_stderr", TextOutput> = withLazy(
  Object.assign(consoleMethods(standard), {
    Console,
    context: (): object => consoleMethods(standard),
    createTask: (): object => ({ run: (work: () => unknown): unknown => work() }),
  }),
  {
    _stdout: () => (loaded.process ?? outputs).stdout,
    _stderr: () => (loaded.process ?? outputs).stderr,
  },
);

export default console;
