import {
  type Bytes,
  cannotRun,
  insist,
  type Process,
  parseOptions,
  quote,
  quoteValue,
  type RunOptions,
  refuse,
} from "../system.ts";
import { expectOperands, joinLines, usageError, valuesOf } from "./shared/operands.ts";

const OWN_FAILURE = 125;
const TIMED_OUT = 124;
const [KILLED, TERMINATED] = [137, 143];
const RUNS_ANOTHER = { inOrder: true, usageStatus: OWN_FAILURE };

function run(process: Process, argv: Bytes[], problem: Bytes, options?: RunOptions): Promise<number> {
  return process.run(argv, options).catch((thrown) => cannotRun(problem + quoteValue(argv[0] ?? ""), thrown));
}

const listing = (env: ReadonlyMap<Bytes, Bytes>): Bytes[] => [...env].map(([name, value]) => `${name}=${value}`);

const ENV_OPTIONS = {
  zero: "-0 --null",
  folder: "-C --chdir=",
  empty: "-i --ignore-environment",
  split: "-S --split-string=",
  unset: "-u --unset=",
} as const;

export async function env(process: Process): Promise<number> {
  const { options, given, operands } = parseOptions(process, ENV_OPTIONS, RUNS_ANOTHER);
  if (/^[ \t]*-|["'\\$#]/.test(options.split ?? "")) refuse("env: -S with more than plain words");
  operands.unshift(...(options.split?.match(/[^ \t]+/g) ?? []));
  const isEmpty = (operands[0] === "-" && operands.shift()) || options.empty;
  const env = new Map(isEmpty ? [] : process.env);
  for (const name of valuesOf(given, "unset")) env.delete(name);
  while (operands[0]?.includes("=")) {
    const [name = "", ...value] = (operands.shift() as Bytes).split("=");
    env.set(name, value.join("="));
  }
  if (operands.length === 0) {
    await process.stdout.write(joinLines(listing(env), options.zero ? "\0" : "\n"));
    return 0;
  }
  const { folder } = options;
  const problem = `cannot change directory to ${quote(folder ?? "")}`;
  const cwd = folder && insist(problem, () => process.files.realpath(`${folder}/`), OWN_FAILURE);
  return run(process, operands, "", { env, cwd });
}

export async function printenv(process: Process): Promise<number> {
  const { options, operands } = parseOptions(process, { zero: "-0 --null" });
  const lines = operands.length > 0 ? operands.flatMap((name) => process.env.get(name) ?? []) : listing(process.env);
  await process.stdout.write(joinLines(lines, options.zero ? "\0" : "\n"));
  return Number(lines.length < operands.length);
}

export async function which(process: Process): Promise<number> {
  const { options, operands } = parseOptions(process, { all: "-a" });
  const folders = (process.env.get("PATH") ?? "").split(":");
  const found = operands.map((name) => {
    const candidates =
      options.all && !name.includes("/") ? folders.map((folder) => `${folder || "."}/${name}`) : [name];
    return candidates.flatMap((candidate) => process.locate(candidate) ?? []);
  });
  await process.stdout.write(joinLines(found.flat()));
  return Number(found.length === 0 || found.some((paths) => paths.length === 0));
}

const UNIT_MS: Record<string, number> = { "": 1000, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };

function parseDuration(process: Process, text: Bytes, status: number): number {
  const [, count, unit = ""] = /^\+?((?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?|inf(?:inity)?)([smhd]?)$/.exec(text) ?? [];
  if (count === undefined) throw usageError(process, `invalid time interval ${quoteValue(text)}`, status);
  return (count.startsWith("inf") ? Infinity : Number(count)) * Number(UNIT_MS[unit]);
}

export async function sleep(process: Process): Promise<void> {
  const { operands } = parseOptions(process, {});
  expectOperands(process, operands, 1);
  await process.sleep(operands.reduce((sum, text) => sum + parseDuration(process, text, 1), 0));
}

const TIMEOUT_OPTIONS = {
  preserve: "--preserve-status",
  signal: "-s --signal=",
  killAfter: "-k --kill-after=",
  ignored: "--foreground",
} as const;

export async function timeout(process: Process): Promise<number> {
  const { options, operands } = parseOptions(process, TIMEOUT_OPTIONS, RUNS_ANOTHER);
  const [limit = "", ...argv] = operands;
  expectOperands(process, operands, 2, Infinity, OWN_FAILURE);
  const kills = /^(9|(SIG)?KILL)$/.test(options.signal ?? "");
  if (!kills && !/^(15|(SIG)?TERM)$/.test(options.signal ?? "TERM")) refuse(`timeout: the signal ${options.signal}`);
  const timeoutMs = parseDuration(process, limit, OWN_FAILURE) || undefined;
  const start = Date.now();
  const status = await run(process, argv, "failed to run command ", { timeoutMs });
  const isLate = status === TERMINATED && Date.now() - start + 2 >= (timeoutMs ?? Infinity);
  return !isLate ? status : kills ? KILLED : options.preserve ? status : TIMED_OUT;
}

/** With no terminal, no scheduler and no buffers, these only run their command. */
const WRAPPERS = {
  nice: { ignored: "-n --adjustment=" },
  nohup: {},
  stdbuf: { ignored: "-i -o -e --input --output --error=" },
};

function wrap(process: Process): Promise<number> {
  const { operands } = parseOptions(process, WRAPPERS[process.name as keyof typeof WRAPPERS], RUNS_ANOTHER);
  expectOperands(process, operands, 1, Infinity, OWN_FAILURE);
  return run(process, operands, process.name === "nice" ? "" : "failed to run command ");
}

export { wrap as nice, wrap as nohup, wrap as stdbuf };
