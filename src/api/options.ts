import type { HostFunction } from "../core/functions.ts";
import { checkKeys } from "../core/options.ts";
import type { Approve } from "../core/prompts.ts";
import type { Logger, RunOptions } from "../core/types.ts";
import type { Policy } from "../gate/index.ts";
import { misuse } from "../protocol/errors.ts";
import type { Limits } from "../protocol/limits.ts";
import type { SandboxOptions } from "../sandbox/types.ts";

/** `Inputs` is inferred, so that each host function's argument has the type of its own schema. */
export interface RuntimeOptions<Inputs = Record<string, unknown>> extends SandboxOptions {
  /** The workspace. */
  root: string;
  /** The folder under which each workspace has its ledger. The default is `~/.local/state/safeworld`. */
  state?: string;
  /** A plain object, YAML or YON text, or the path of such a file. Once given, it is the whole grant. */
  policy?: Policy | string;
  /** What guests can import from `safeworld:host`. */
  functions?: { [Name in keyof Inputs]: HostFunction<Inputs[Name]> };
  /** Speaks for a person. Without it, every prompt is refused. */
  approve?: Approve;
  /** The defaults for each run. */
  limits?: Partial<Limits>;
  /** A pino logger. Without one, nothing is logged unless `SAFEWORLD_LOG` names a level. */
  logger?: Logger;
  /** A Redis or Valkey address. Runs then go to `safeworld worker` processes, and none happens here. */
  queue?: string;
  /** With `false`, the sandbox process starts at the first run and not at once. */
  warm?: boolean;
}

type Expectation = [holds: (value: unknown) => boolean, description: string];

const isText = (value: unknown): value is string => typeof value === "string";
const isObject = (value: unknown): value is Record<string, unknown> => typeof value === "object" && value !== null;

const TEXT: Expectation = [isText, "a string"];
const NAME: Expectation = [(value) => isText(value) && value !== "", "a string that is not empty"];
const OBJECT: Expectation = [isObject, "an object"];
const COUNT: Expectation = [(value) => Number.isInteger(value) && (value as number) > 0, "a whole number above 0"];
const TEXT_OR_OBJECT: Expectation = [(value) => isText(value) || isObject(value), "a string or an object"];

// Not zod: these are checked before it has loaded, so that the sandbox can start meanwhile.
const RUNTIME_OPTIONS: Record<keyof RuntimeOptions, Expectation> = {
  root: NAME,
  state: NAME,
  policy: TEXT_OR_OBJECT,
  functions: OBJECT,
  approve: [(value) => typeof value === "function", "a function"],
  limits: OBJECT,
  logger: OBJECT,
  queue: NAME,
  warm: [(value) => typeof value === "boolean", "true or false"],
  threads: COUNT,
  maxQueue: COUNT,
  bubblewrap: [(value) => ["auto", "required", "off"].includes(value as string), "auto, required or off"],
};

const RUN_OPTIONS: Partial<Record<keyof RunOptions, Expectation>> = {
  code: TEXT,
  file: NAME,
  agent: NAME,
  actor: NAME,
  task: TEXT,
  model: TEXT_OR_OBJECT,
  args: [(value) => Array.isArray(value) && value.every(isText), "a list of strings"],
  env: [(value) => isObject(value) && Object.values(value).every(isText), "an object of strings"],
  stdin: [(value) => isText(value) || value instanceof Uint8Array || typeof value === "function", "text or bytes"],
  limits: OBJECT,
  signal: [(value) => value instanceof AbortSignal, "an AbortSignal"],
};

function expectEach(options: object, expectations: Partial<Record<string, Expectation>>): void {
  for (const [name, value] of Object.entries(options)) {
    const [holds, description] = expectations[name] ?? [];
    if (value !== undefined && holds && !holds(value)) misuse(`The option ${name} must be ${description}.`);
  }
}

/** A misspelt `policy` would otherwise mean the default grant. */
export function checkRuntimeOptions(options: RuntimeOptions): void {
  if (options?.root === undefined) misuse("createRuntime needs a root: the folder that guests work on.");
  checkKeys(options, Object.keys(RUNTIME_OPTIONS));
  expectEach(options, RUNTIME_OPTIONS);
  for (const [name, declared] of Object.entries(options.functions ?? {})) checkFunction(name, declared);
}

function checkFunction(name: string, declared: HostFunction): void {
  const refuse = (fault: string): never => misuse(`The host function '${name}' ${fault}.`);
  if (!/^[A-Za-z_$][\w$]*$/.test(name) || name === "default") refuse("needs a name that a guest can import");
  if (!isText(declared?.action)) refuse("needs an action, for the gate to decide on");
  if (typeof declared.input?.safeParseAsync !== "function") refuse("needs a zod schema as its input");
  const kinds = (["query", "effect"] as const).filter((kind) => kind in declared);
  if (kinds.length !== 1 || typeof Reflect.get(declared, kinds[0] as string) !== "function") {
    refuse("needs one function: a query, which changes nothing, or an effect");
  }
}

export function checkRunOptions(options: RunOptions): void {
  const { code, file, agent } = options ?? {};
  if ([code, file, agent].filter((given) => given !== undefined).length !== 1) {
    misuse("A run needs exactly one of code, file and agent.");
  }
  const misplaced = ["timeoutMs", "memoryMb"].find((name) => name in options);
  if (misplaced && code !== undefined) misuse(`Put ${misplaced} under limits: { limits: { ${misplaced} } }.`);
  expectEach(options, RUN_OPTIONS);
}
