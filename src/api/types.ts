import type { Volume } from "memfs";
import type { AgentApi, AgentOptions } from "../formats/markdown/types.ts";
import type { LoopApi } from "../formats/pia/loop/types.ts";
import type { Policy } from "../gate/index.ts";
import type { Gate } from "../gate/types.ts";
import type { Logger } from "../host/environment.ts";
import type { HostFunction } from "../host/functions.ts";
import type { MountOptions } from "../host/mounts.ts";
import type { Approve } from "../host/prompts.ts";
import type { Server } from "../host/servers/types.ts";
import type { Plans } from "../plans/index.ts";
import type { Finding } from "../protocol/findings.ts";
import type { Limits } from "../protocol/limits.ts";
import type { Interpreter, InterpreterOptions, RunOptions, RunResult } from "../run/types.ts";
import type { Diagnosis, PoolSetting, SandboxOptions } from "../sandbox/types.ts";
import type { ToolApi } from "../tools/types.ts";
import type { WorkbenchHandle } from "../workbench/workbench.ts";
import type { InitialFiles } from "../workspace/memory.ts";

/** `Inputs` is inferred, so that each host function's argument has the type of its own schema. */
export interface RuntimeOptions<Inputs = Record<string, unknown>> extends MountOptions, SandboxOptions {
  /** The workspace, as a folder. Give this or `files`. */
  root?: string;
  /** The workspace, in memory: text or bytes by path, which are copied, or a memfs volume, which is used in place. */
  files?: InitialFiles | Volume;
  /** The most that a workspace in memory may hold. 1,024 by default. */
  workspaceMb?: number;
  /**
   * The folder under which each workspace has its ledger. The default is `~/.local/state/safeworld`. With `files` it
   * is that workspace's alone, and by default the ledger is in memory.
   */
  state?: string;
  /** The size past which the ledger forgets old history by itself. 1,024 by default, and 64 in memory. */
  ledgerMb?: number;
  /** A plain object, YAML or YON text, or the path of such a file. Once given, it is the whole grant. */
  policy?: Policy | string;
  /** What guests can import from `safeworld:host`. */
  functions?: { [Name in keyof Inputs]: HostFunction<Inputs[Name]> };
  /** MCP servers, each a namespace in `safeworld:host`. Or the path of an `mcpServers` file, whose servers start now and end with the runtime. */
  servers?: Record<string, Server> | string;
  /** Speaks for a person. Without it, every prompt is refused. */
  approve?: Approve;
  /** The defaults for each run. */
  limits?: Partial<Limits>;
  /** A pino logger. Without one, nothing is logged unless `SAFEWORLD_LOG` names a level. */
  logger?: Logger;
  /** A Redis or Valkey address. Runs then go to `safeworld worker` processes, and none happens here. */
  queue?: string;
  /** The processes and the memory that it shares with other runtimes. The sandbox's options are then the pool's. */
  pool?: Pool;
  /** Whether the sandbox process starts at once, and not at the first run. By default it does, except in a `pool`. */
  warm?: boolean;
}

export interface PoolOptions extends PoolSetting {
  /** With `false`, the process for workspaces in memory starts at the first run and not at once. */
  warm?: boolean;
}

/** Sandbox processes, under one bound on their memory, that many runtimes share. */
export interface Pool extends AsyncDisposable {
  /** The bound. */
  readonly memoryMb: number;
  /** Ends every process, and every run of its runtimes with `ABORTED`. */
  close(): Promise<void>;
}

/** Each checks its arguments, and refuses an unknown option with `BAD_USAGE`. */
export interface RuntimeMethods extends Omit<Plans, "recover">, AgentApi, LoopApi, ToolApi {
  /** Runs a script, an agent or a workflow. A guest's failure is a result, never a rejection. */
  run(options: RunOptions & AgentOptions): Promise<RunResult>;
  /** A copy-on-write view of the workspace that lasts from one run to the next. It can go on `from` an open plan. */
  workbench(options?: { title?: string; from?: string }): WorkbenchHandle;
  /** A file's bytes as the workspace has them, or as `plan` would leave them. */
  readFile(path: string, options?: { plan?: string }): Promise<Uint8Array>;
  /** Puts a file in the workspace at once, with its folders. It is the host's own act: no plan, no gate and no undo. */
  writeFile(path: string, content: string | Uint8Array): Promise<void>;
  /** Runs cells that share their variables, as in a notebook. */
  interpreter(options?: InterpreterOptions): Interpreter;
  /** Judges agent, workflow and policy files. */
  check(...files: string[]): Promise<CheckResult>;
  /** Says which layers of confinement are on. */
  doctor(): Promise<Diagnosis>;
}

export interface Runtime extends RuntimeMethods, AsyncDisposable {
  /** The workspace's real path, or `/:memory:`. */
  readonly root: string;
  /** The files of a workspace in memory, with its `/` as the workspace. They outlast `close`. */
  readonly volume: Volume | undefined;
  /** The folder that holds this workspace's ledger, or `:memory:`. */
  readonly state: string;
  readonly gate: Gate;
  /** What was done at start-up about a commit or an undo that had been killed. */
  readonly recovered: readonly string[];
  /** Ends the runs under way with `ABORTED`, and lets a commit finish. Plans stay in the ledger. */
  close(): Promise<void>;
}

export interface Judgement {
  findings: Finding[];
  /** Lines for a terminal, such as a workflow's stages. */
  summary?: string[];
}

export interface CheckResult {
  /** No finding is an error. */
  ok: boolean;
  findings: (Finding & { file: string })[];
  files: ({ file: string; ok: boolean } & Omit<Judgement, "findings">)[];
}

export interface WorkerOptions extends MountOptions, SandboxOptions {
  /** The address that hosts give as their `queue`. */
  queue: string;
  /** This machine's mount of the workspace. It is only read. Without one, only workspaces in memory are served. */
  root?: string;
  /** Runs taken from the queue at once, counting those that wait for their host. The default is 32. */
  concurrency?: number;
  logger?: Logger;
}

export interface Worker extends AsyncDisposable {
  /** Takes no more runs, and resolves when those under way are done. */
  close(): Promise<void>;
}
