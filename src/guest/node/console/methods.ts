import { host, load } from "../../kernel.ts";
import { loaded, showsColor, type TextOutput, type WriteCallback } from "../process/stdio.ts";

type InspectOptions = import("node:util").InspectOptions;

export interface ConsoleSettings {
  stdout: TextOutput;
  stderr?: TextOutput;
  inspectOptions?: InspectOptions | Map<TextOutput, InspectOptions>;
  colorMode?: boolean | "auto";
  groupIndentation?: number;
  ignoreErrors?: boolean;
}

const inspector = (): Units["node/inspect/inspect"] => load("node/inspect/inspect");

/** What most scripts print needs no inspector, which costs more than a whole run. */
function formatPlain(args: unknown[]): string | undefined {
  if (args.length > 1 && typeof args[0] === "string" && /%[sdifjoOc%]/.test(args[0])) return undefined;
  let line = "";
  for (let i = 0; i < args.length; i++) {
    const value = args[i];
    const type = typeof value;
    if (value !== null && type !== "string" && type !== "number" && type !== "boolean" && type !== "undefined") {
      return undefined;
    }
    line += `${i > 0 ? " " : ""}${Object.is(value, -0) ? "-0" : value}`;
  }
  return line;
}

/** `NO_COLOR` speaks to real terminals, and not to a stream that a script calls one. */
function wantsColor(output: TextOutput): boolean {
  return showsColor(output) || (output.isTTY === true && !("getColorDepth" in output));
}

function formatDuration(ms: number): string {
  if (ms < 1000) return `${ms}ms`;
  if (ms < 60_000) return `${(ms / 1000).toFixed(3)}s`;
  return `${Math.floor(ms / 60_000)}:${((ms % 60_000) / 1000).toFixed(3).padStart(6, "0")} (m:ss.mmm)`;
}

function warn(message: string): void {
  load<NodeJS.Process>("node/process").emitWarning(message);
}

/** Takes a stream's error, where nothing else would. */
function excuse(output: TextOutput): WriteCallback {
  const written: WriteCallback = (error) => {
    const emitter = output as unknown as NodeJS.EventEmitter;
    if (error && emitter.listenerCount?.("error") === 0) emitter.once("error", () => {});
  };
  written.awaitsErrors = true;
  return written;
}

/** A console's methods. As in Node, each works when it is taken off its object. */
export function consoleMethods(settings: ConsoleSettings): Record<string, (...args: never[]) => void> {
  const { inspectOptions, colorMode = "auto", groupIndentation = 2, ignoreErrors = true } = settings;
  const stderr = (): TextOutput => settings.stderr ?? settings.stdout;
  const counts = new Map<string, number>();
  const starts = new Map<string, number>();
  let indent = "";

  const optionsFor = (output: TextOutput): InspectOptions | undefined => {
    const given = inspectOptions instanceof Map ? inspectOptions.get(output) : inspectOptions;
    return (colorMode === "auto" ? wantsColor(output) : colorMode) ? { colors: true, ...given } : given;
  };
  const format = (output: TextOutput, args: unknown[]): string => {
    if (args.length === 1 && typeof args[0] === "string") return args[0];
    const options = optionsFor(output);
    return (options ? undefined : formatPlain(args)) ?? inspector().formatWithOptions(options ?? {}, ...args);
  };
  const print = (output: TextOutput, text: string): void => {
    const lines = `${indent ? indent + text.replaceAll("\n", `\n${indent}`) : text}\n`;
    if (!ignoreErrors) return void output.write(lines);
    try {
      output.write(lines, excuse(output));
    } catch (error) {
      // Such as a stack overflow, which is the script's fault and not the stream's.
      if (error instanceof RangeError) throw error;
    }
  };
  const say = (channel: string, output: TextOutput, args: unknown[]): void => {
    loaded.channels?.get(channel)?.publish(args);
    print(output, format(output, args));
  };
  const log = (...args: unknown[]): void => say("console.log", settings.stdout, args);
  const group = (...args: unknown[]): void => {
    if (args.length > 0) methods.log(...args);
    indent += " ".repeat(groupIndentation);
  };
  const logTime = (method: string, label: string, args: unknown[]): void => {
    const start = starts.get(label);
    if (start === undefined) warn(`No such label '${label}' for console.${method}()`);
    else
      methods.log(
        `${label}: ${formatDuration(host("run", "now") - start)}`.replaceAll("%", args.length ? "%%" : "%"),
        ...args,
      );
  };
  /** Node, too, does nothing for these without an inspector. */
  const nothing = (): void => {};

  const methods = {
    log,
    info: (...args: unknown[]): void => say("console.info", settings.stdout, args),
    debug: (...args: unknown[]): void => say("console.debug", settings.stdout, args),
    dirxml: log,
    warn: (...args: unknown[]): void => say("console.warn", stderr(), args),
    error: (...args: unknown[]): void => say("console.error", stderr(), args),
    dir(value: unknown, given?: InspectOptions): void {
      const { stdout } = settings;
      print(stdout, inspector().inspect(value, { customInspect: false, ...optionsFor(stdout), ...given }));
    },
    table(data: unknown, columns?: string[]): void {
      methods.log(load("node/console/table").tabulate(data, columns, optionsFor(settings.stdout)));
    },
    trace(...args: unknown[]): void {
      const trace = { name: "Trace", message: format(stderr(), args), stack: "" };
      Error.captureStackTrace(trace, methods.trace);
      methods.error(trace.stack);
    },
    assert(holds?: unknown, ...args: unknown[]): void {
      if (holds) return;
      if (typeof args[0] === "string") methods.warn(`Assertion failed: ${args[0]}`, ...args.slice(1));
      else methods.warn("Assertion failed", ...args);
    },
    count(label: unknown = "default"): void {
      const count = (counts.get(`${label}`) ?? 0) + 1;
      counts.set(`${label}`, count);
      methods.log(`${label}: ${count}`);
    },
    countReset(label: unknown = "default"): void {
      if (!counts.delete(`${label}`)) warn(`Count for '${label}' does not exist`);
    },
    group,
    groupCollapsed: group,
    groupEnd(): void {
      indent = indent.slice(groupIndentation);
    },
    time(label: unknown = "default"): void {
      if (starts.has(`${label}`)) warn(`Label '${label}' already exists for console.time()`);
      else starts.set(`${label}`, host("run", "now"));
    },
    timeLog: (label: unknown = "default", ...args: unknown[]): void => logTime("timeLog", `${label}`, args),
    timeEnd(label: unknown = "default"): void {
      logTime("timeEnd", `${label}`, []);
      starts.delete(`${label}`);
    },
    clear(): void {
      if (settings.stdout.isTTY) settings.stdout.write("\x1b[1;1H\x1b[0J");
    },
    profile: nothing,
    profileEnd: nothing,
    timeStamp: nothing,
  };
  return methods;
}
