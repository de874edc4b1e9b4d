import process from "node:process";
import { NODE_PATH } from "../../protocol/process-calls.ts";
import { crash, host, load } from "../kernel.ts";
import { isUtc } from "../node/shared/zone.ts";
import { type Flags, parseFlags, splitOptions, UsageError } from "./node/flags.ts";
import { absolutePath, compileFile, compileText, runFile, runText } from "./node/scripts.ts";

const USAGE_STATUS = 9;

const fs = (): typeof import("node:fs") => load("node/fs");

/** Assigning would make `process` load the rest of itself. */
function define(members: Record<string, unknown>): void {
  for (const [name, value] of Object.entries(members)) {
    Reflect.defineProperty(process, name, { value, writable: true, enumerable: true, configurable: true });
  }
}

function applySettings({ values }: Flags): void {
  const last = (name: string): string | undefined => values.get(name)?.at(-1);
  const outer = { ...process.env };
  for (const [flag, paths] of values) {
    for (const path of flag.startsWith("--env-file") ? paths : []) {
      if (fs().existsSync(path))
        Object.assign(
          process.env,
          Object.fromEntries(host("codec", "parseEnv", fs().readFileSync(path, "utf8"))),
          outer,
        );
      else if (flag === "--env-file") throw new UsageError(`${path}: not found`);
    }
  }
  if (!["throw", "strict", undefined].includes(last("--unhandled-rejections"))) {
    throw new UsageError('--unhandled-rejections can only be "throw" here. Use process.on("unhandledRejection").');
  }
  if (last("--unhandled-rejections") === "strict") {
    process.on("unhandledRejection", (reason) => crash(reason, "unhandledRejection"));
  }
  if (values.has("--stack-trace-limit")) Error.stackTraceLimit = Number(last("--stack-trace-limit"));
  if (values.has("--title")) define({ title: last("--title") });
  if (values.has("--no-deprecation")) define({ noDeprecation: true });
  if (values.has("--throw-deprecation")) define({ throwDeprecation: true });
  if (values.has("--no-warnings")) define({ noProcessWarnings: true });
  if (values.has("--disable-warning") || values.has("--redirect-warnings")) {
    const settings = { disabled: values.get("--disable-warning") ?? [], file: last("--redirect-warnings") };
    Object.assign(load("node/process/warnings").settings, settings);
  }
}

function checkTimeZone(zone: string | undefined): void {
  if (zone === undefined || (zone === "UTC" && isUtc())) return;
  try {
    load("node/process/rest").checkTimeZone(zone);
  } catch {
    throw new UsageError(
      `TZ=${zone} cannot be set for one process: they all have the zone of their run. Leave it out.`,
    );
  }
}

function checkLocale({ LC_ALL, LC_MESSAGES, LANG }: NodeJS.ProcessEnv): void {
  const name = LC_ALL ?? LC_MESSAGES ?? LANG;
  // Scripts often give these to every program that they start, for the sake of its messages.
  if (!name || /^(?:C|POSIX|en_US)(?:\.|$)/.test(name)) return;
  const [language, country] = name.split(/[.@]/, 1)[0]?.split(/[-_]/) ?? [];
  const own = new Intl.Locale(new Intl.NumberFormat().resolvedOptions().locale);
  if (language === own.language && (country === own.region || !own.region)) return;
  throw new UsageError(`The locale ${name} cannot be set for one process: they all have that of their run.`);
}

function connectChannel(): void {
  const { NODE_CHANNEL_FD: fd, NODE_CHANNEL_SERIALIZATION_MODE: serialization } = process.env;
  if (fd === undefined) return;
  delete process.env.NODE_CHANNEL_FD;
  delete process.env.NODE_CHANNEL_SERIALIZATION_MODE;
  load("node/child_process/channel").connectToParent(Number(fd), serialization);
}

function runScript({ values, operands }: Flags, isHooked: boolean): unknown {
  const [code, inputType] = ["--eval", "--input-type"].map((name) => values.get(name)?.at(-1));
  if (code !== undefined) return runText("[eval]", code, inputType, values.has("--print"));
  const isStdin = (operands[0] ?? "-") === "-";
  const script = isStdin ? fs().readFileSync(0, "utf8") : (process.argv[1] as string);
  if (values.has("--check"))
    return void (isStdin ? compileText(absolutePath("[stdin]"), script, inputType) : compileFile(script));
  return isStdin ? runText("[stdin]", script, inputType, values.has("--print")) : runFile(script, isHooked);
}

function runNode(): unknown {
  const [argv0, ...args] = process.argv;
  const flags = parseFlags(args, parseFlags(splitOptions(process.env.NODE_OPTIONS ?? "")).values);
  const { values, execArgv, operands } = flags;
  const code = values.get("--eval")?.at(-1);
  const isFile = code === undefined && !values.has("--test") && (operands[0] ?? "-") !== "-";
  const argv = [NODE_PATH, ...(isFile ? operands.with(0, absolutePath(operands[0] as string)) : operands)];
  define({ argv0, argv, execArgv, ...(code !== undefined && { _eval: code }) });
  if (values.has("--version")) return console.log(process.version);
  checkTimeZone(process.env.TZ);
  checkLocale(process.env);
  applySettings(flags);
  connectChannel();
  if (values.has("--test")) return load<{ runTests(argv: string[]): unknown }>("node/test/cli").runTests(args);
  const [task] = values.get("--run") ?? [];
  if (task) {
    const { spawnSync } = load<typeof import("node:child_process")>("node/child_process");
    const { status } = spawnSync("npm", ["run", "-s", "--ignore-scripts", task, "--", ...operands], {
      stdio: "inherit",
    });
    return process.exit(status ?? 1);
  }
  const [required = [], imported = []] = [values.get("--require"), values.get("--import")];
  for (const request of required) load("loader/commonjs").moduleAt(absolutePath("noop.js")).require(request);
  if (imported.length === 0) return runScript(flags, required.length > 0);
  return (async () => {
    for (const specifier of imported) await load("loader/es-modules").importFrom(absolutePath("noop.js"), specifier);
    await runScript(flags, true);
  })();
}

/** The program `node`, which has a process to itself. */
export default function node(): unknown {
  try {
    return runNode();
  } catch (thrown) {
    if (!(thrown instanceof UsageError)) throw thrown;
    host("run", "write", 2, `node: ${thrown.message}\n`);
    return host("run", "exit", USAGE_STATUS);
  }
}
