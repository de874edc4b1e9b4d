import { isUint8Array } from "node:util/types";
import * as z from "zod";
import type { AgentOptions, SpawnOptions } from "../formats/markdown/types.ts";
import type { LoopOptions } from "../formats/pia/loop/types.ts";
import { type EffectFunction, isZodSchema, type Query } from "../host/functions.ts";
import { LIMIT_NAMES, limitSchema, MAX_MS } from "../host/limits.ts";
import {
  CALLBACK,
  checkArgument,
  FLAG,
  NAME,
  oneOf,
  optionsOf,
  SIGNAL,
  TEXT,
  TEXT_LIST,
  TEXT_MAP,
  wholeNumber,
} from "../host/options.ts";
import type { Server } from "../host/servers/types.ts";
import type { CommitOptions, DiffOptions, LogFilter, PruneOptions } from "../plans/types.ts";
import { OPERATION_KINDS } from "../protocol/changes.ts";
import { misuse } from "../protocol/errors.ts";
import type { CellOptions, InterpreterOptions, RunOptions } from "../run/types.ts";
import type { ToolOptions } from "../tools/types.ts";
import { isObject, isRecord } from "../util/values.ts";
import type { PoolOptions, RuntimeMethods, RuntimeOptions, WorkerOptions } from "./types.ts";

/** What each function of the public API takes. */

type Methods = RuntimeMethods & {
  createRuntime(options: RuntimeOptions): unknown;
  createPool(options: PoolOptions): unknown;
  startWorker(options: WorkerOptions): unknown;
  "interpreter.run"(cell: CellOptions): unknown;
};
type OptionsOf<Method extends keyof Methods, At extends number> = NonNullable<Parameters<Methods[Method]>[At]>;

const isText = (value: unknown): value is string => typeof value === "string";

/** A map of zod schemas, or a map of types by name, would be a JSON Schema that accepts everything. */
const isJsonSchema = (value: object): boolean =>
  !("~standard" in value) &&
  !Object.values(value).some((member) => isObject(member) && isZodSchema(member)) &&
  ["type", "properties", "$ref", "anyOf", "oneOf", "allOf", "enum", "const"].some((keyword) => keyword in value);

const COUNT = wholeNumber(0);
const AMOUNT = z.custom((value) => typeof value === "number" && value >= 0, "must be a number, 0 or more");
const OBJECT = z.custom(isObject, "must be an object");
const SCHEMA = z.custom(
  (value) => isObject(value) && (isZodSchema(value) || isJsonSchema(value)),
  "must be a zod schema or a JSON Schema",
);
const TEXT_OR_OBJECT = z.custom((value) => isText(value) || isObject(value), "must be a string or an object");
const PLAN = z.string("must name a plan, as text: for a run, that is result.plan.id").min(1);
const SCOPE = oneOf(["user", "project", "both"]);
const LIMITS = optionsOf(Object.fromEntries(LIMIT_NAMES.map((name) => [name, limitSchema(name)])), { noun: "limit" });

/** A sandbox process with nothing in it takes about half of this. */
const LEAST_BOUND_MB = 128;
const SANDBOX = {
  threads: wholeNumber(1),
  maxQueue: wholeNumber(1),
  bubblewrap: oneOf(["auto", "required", "off"]),
  memoryMb: wholeNumber(LEAST_BOUND_MB),
  idleMs: wholeNumber(1, MAX_MS),
};
const MOUNTS = { packages: NAME, mounts: OBJECT };
const WHO_AND_WHERE = { actor: NAME, workbench: OBJECT, limits: LIMITS, context: z.unknown() };
const COMMITTER = { actor: NAME, person: FLAG, onProgress: CALLBACK };

/** These bound a Markdown agent, and would bound nothing else. */
export const AGENT_BOUNDS = {
  deadlineMs: wholeNumber(1, MAX_MS),
  maxSteps: wholeNumber(1),
  maxRefusedCalls: wholeNumber(1),
  maxOutputTokens: wholeNumber(1),
};

const AGENT = {
  ...AGENT_BOUNDS,
  ...WHO_AND_WHERE,
  agent: NAME,
  file: NAME,
  model: TEXT_OR_OBJECT,
  scope: SCOPE,
  namedByPerson: FLAG,
  onEvent: CALLBACK,
};

function hostFunctions(): z.ZodType {
  const declaration = optionsOf<Query & EffectFunction>(
    {
      action: z.string("must name the action that the gate decides on"),
      input: SCHEMA,
      output: SCHEMA,
      description: TEXT,
      resource: CALLBACK,
      query: CALLBACK,
      effect: CALLBACK,
      compensate: CALLBACK,
    },
    { required: ["action", "input"] },
  ).refine((declared) => {
    const { query, effect, compensate } = declared as Partial<Query & EffectFunction>;
    return query ? !effect && !compensate : effect;
  }, "needs either a query, which changes nothing, or an effect, which may have a compensate");
  const name = z.string().regex(/^(?!default$)[A-Za-z_$][\w$]*$/);
  return z.record(name, declaration, "must be a host function under a name that a guest can import");
}

function servers(): z.ZodType {
  const isClient = (value: unknown): boolean => isObject(value) && "callTool" in value && "listTools" in value;
  const server = optionsOf<Server>(
    {
      client: z.custom(isClient, "must be a connected MCP client"),
      queries: z.array(NAME, "must be a list of tools' names"),
    },
    { required: ["client"] },
  );
  const byName = z.record(z.string(), server, "must be an object of servers by name, or the path of a file");
  return z.preprocess((value) => (isText(value) && value !== "" ? {} : value), byName);
}

function commit(): Record<string, z.ZodType> {
  const options = optionsOf<CommitOptions>({
    ...COMMITTER,
    under: z.array(NAME, 'must be a list of folders, such as ["reports"]'),
    kinds: z.array(oneOf(OPERATION_KINDS), "must be a list"),
    maxOperations: COUNT,
    acceptChangedInputs: z.union(
      [FLAG, z.record(z.string(), TEXT)],
      "must be true, false or the inputDigests of revalidate",
    ),
    approve: CALLBACK,
  });
  return { id: PLAN, options: options.optional() };
}

function log(): Record<string, z.ZodType> {
  const time = z.custom(
    (given) => (isText(given) || typeof given === "number" || given instanceof Date) && !Number.isNaN(+new Date(given)),
    "must be a time, such as 2030-01-31 or 2030-01-31T09:00:00Z",
  );
  const shape = {
    actor: TEXT,
    action: TEXT,
    kind: TEXT,
    plan: TEXT,
    run: TEXT,
    since: time,
    until: time,
    limit: COUNT,
  };
  return { filter: optionsOf<LogFilter>(shape).optional() };
}

/** Each method's arguments, in order. They are built on first use, since a command calls few of them. */
const ARGUMENTS: Record<keyof Methods, () => Record<string, z.ZodType>> = {
  createRuntime: () => ({
    options: optionsOf<RuntimeOptions>({
      root: NAME,
      files: OBJECT,
      workspaceMb: wholeNumber(1),
      state: NAME,
      ledgerMb: wholeNumber(1),
      policy: TEXT_OR_OBJECT,
      functions: z.lazy(hostFunctions),
      servers: z.lazy(servers),
      approve: CALLBACK,
      limits: LIMITS,
      logger: OBJECT,
      queue: NAME,
      pool: OBJECT,
      warm: FLAG,
      ...MOUNTS,
      ...SANDBOX,
    }),
  }),
  createPool: () => ({ options: optionsOf<PoolOptions>({ processPerRuntime: FLAG, warm: FLAG, ...SANDBOX }) }),
  startWorker: () => ({
    options: optionsOf<WorkerOptions>(
      { queue: NAME, root: NAME, concurrency: wholeNumber(1), ...MOUNTS, logger: OBJECT, ...SANDBOX },
      { required: ["queue"] },
    ),
  }),
  run: () => ({
    options: optionsOf<RunOptions & AgentOptions>({
      code: TEXT,
      ...AGENT,
      input: z.unknown(),
      task: TEXT,
      args: TEXT_LIST,
      env: TEXT_MAP,
      stdin: z.union([TEXT, z.instanceof(Uint8Array), CALLBACK], "must be text or bytes"),
      onOutput: CALLBACK,
      signal: SIGNAL,
    }),
  }),
  workbench: () => ({ options: optionsOf<OptionsOf<"workbench", 0>>({ title: TEXT, from: PLAN }).optional() }),
  readFile: () => ({ path: NAME, options: optionsOf<OptionsOf<"readFile", 1>>({ plan: PLAN }).optional() }),
  writeFile: () => ({
    path: NAME,
    content: z.custom((given) => isText(given) || isUint8Array(given), "must be text or a Uint8Array"),
  }),
  interpreter: () => ({
    options: optionsOf<InterpreterOptions>({ ...WHO_AND_WHERE, env: TEXT_MAP, args: TEXT_LIST }).optional(),
  }),
  "interpreter.run": () => ({
    cell: optionsOf<CellOptions>(
      { code: TEXT, input: z.unknown(), limits: LIMITS, context: z.unknown(), onOutput: CALLBACK, signal: SIGNAL },
      { required: ["code"] },
    ),
  }),
  check: () => ({}),
  doctor: () => ({}),

  plans: () => ({
    options: optionsOf<OptionsOf<"plans", 0>>({ all: FLAG, replaced: FLAG, limit: COUNT, offset: COUNT }).optional(),
  }),
  show: () => ({ id: PLAN.optional() }),
  diffs: () => ({
    id: PLAN.optional(),
    options: optionsOf<DiffOptions>({ from: COUNT, to: COUNT, reader: NAME, text: FLAG }).optional(),
  }),
  patch: () => ({ id: PLAN.optional() }),
  reject: () => ({
    id: PLAN,
    numbers: z.union(
      [z.number(), TEXT, z.array(z.union([z.number(), TEXT]))],
      `must be a step's number, a hunk such as "3.2", or a list of them`,
    ),
    options: optionsOf<OptionsOf<"reject", 2>>({ because: TEXT, actor: NAME, only: FLAG, dryRun: FLAG }).optional(),
  }),
  rebase: () => ({ id: PLAN, options: optionsOf<OptionsOf<"rebase", 1>>({ actor: NAME }).optional() }),
  versions: () => ({ id: PLAN, n: wholeNumber(1) }),
  try: () => ({
    id: PLAN.nullable(),
    options: optionsOf<OptionsOf<"try", 1>>({
      command: z.array(TEXT.regex(/^[^\0]*$/, "must hold no NUL"), 'must be a list, such as ["npm", "test"]').min(1),
      name: NAME,
      toolchains: z.array(NAME, "must be a list of folders"),
      timeoutMs: wholeNumber(1, MAX_MS),
      actor: NAME,
      reader: NAME,
      signal: SIGNAL,
      onOutput: CALLBACK,
    }),
  }),
  revalidate: () => ({ id: PLAN, options: optionsOf<OptionsOf<"revalidate", 1>>({ quiet: FLAG }).optional() }),
  mayCommit: commit,
  commit,
  undo: () => ({ id: PLAN, options: optionsOf<OptionsOf<"undo", 1>>(COMMITTER).optional() }),
  discard: () => ({
    id: z.union(
      [PLAN, z.array(PLAN)],
      "must name a plan, or be a list of them, as text: for a run, that is result.plan.id",
    ),
    options: optionsOf<OptionsOf<"discard", 1>>({ actor: NAME, because: TEXT }).optional(),
  }),
  log,
  prune: () => ({
    options: optionsOf<PruneOptions>({ olderThanDays: AMOUNT, maxMb: AMOUNT, dryRun: FLAG }).optional(),
  }),

  tools: () => ({
    options: optionsOf<ToolOptions>({ ...WHO_AND_WHERE, readOnly: FLAG, interpreter: FLAG }).optional(),
  }),
  agents: () => ({ options: optionsOf<OptionsOf<"agents", 0>>({ scope: SCOPE }).optional() }),
  spawn: () => ({ options: optionsOf<SpawnOptions>(AGENT) }),
  loop: () => ({
    folder: NAME,
    options: optionsOf<LoopOptions>({
      model: TEXT_OR_OBJECT,
      committer: NAME,
      limits: LIMITS,
      env: TEXT_MAP,
      signal: SIGNAL,
      onTick: CALLBACK,
    }).optional(),
  }),
  steer: () => ({ name: NAME, order: oneOf(["pause", "resume", "retire"]) }),
  emit: () => ({ channel: TEXT }),
};

const built = new Map<keyof Methods, [name: string, schema: z.ZodType][]>();

export function checkArguments(method: keyof Methods, args: unknown[]): void {
  const schemas = built.get(method) ?? Object.entries(ARGUMENTS[method]());
  built.set(method, schemas);
  for (const [at, [name, schema]] of schemas.entries()) checkArgument(method, name, schema, args[at]);
  // Only options are refused, so that `ids.map(runtime.show)` may pass its index and its array.
  const surplus = args.slice(schemas.length).find(isRecord);
  for (const key in surplus ?? {}) misuse(`${method}: there is no place for '${key}' in its arguments.`);
}
