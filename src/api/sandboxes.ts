import type { Logger } from "../host/environment.ts";
import { foldersOf } from "../host/mounts.ts";
import { workspaceRoot } from "../host/paths.ts";
import { PACKAGES_ROOT } from "../protocol/changes.ts";
import { messageOf, misuse, SafeworldError } from "../protocol/errors.ts";
import { type Folders, failedReply } from "../protocol/job.ts";
import { unavailable } from "../sandbox/failures.ts";
import { SandboxPool, SHARED_IDLE_MS } from "../sandbox/pool.ts";
import type { Sandbox } from "../sandbox/types.ts";
import { checkInstallation } from "./installation.ts";
import { defaultLogger } from "./logger.ts";
import { poolFor } from "./pools.ts";
import type { RuntimeOptions, Worker, WorkerOptions } from "./types.ts";

const DEFAULT_CONCURRENCY = 32;

async function withPeers<Module>(loading: Promise<Module>): Promise<Module> {
  return loading.catch((error: NodeJS.ErrnoException) => {
    // The code differs between the library, which is ES modules, and the command, which is CommonJS.
    if (error.code !== "ERR_MODULE_NOT_FOUND" && error.code !== "MODULE_NOT_FOUND") throw error;
    misuse("A queue needs two more packages. Run: npm install bullmq ioredis");
  });
}

function reporter(logger: Logger): (error: unknown) => void {
  return (error) => logger.warn({ error: messageOf(error) }, "queue fault");
}

/** `root` is undefined for a workspace in memory. `folders` are the real paths of its packages and mounts. */
export async function openSandbox(
  root: string | undefined,
  options: RuntimeOptions,
  logger: Logger,
  folders: string[],
): Promise<Sandbox> {
  if (options.queue === undefined) {
    const sandbox = poolFor(options).open({ root, folders });
    if (options.warm ?? !options.pool) sandbox.warm();
    return sandbox;
  }
  if (options.pool !== undefined) misuse("With a queue, runs happen on the workers, so there is no use for a pool.");
  if (options.bubblewrap === "required") {
    misuse("With a queue, runs happen on the workers: require bubblewrap there.");
  }
  const { QueueSandbox } = await withPeers(import("../queue/host.ts"));
  return new QueueSandbox(options.queue, root, options, reporter(logger));
}

/** A run names the folders that it needs. Where they are is for this machine to say, never the queue. */
function withFolders(sandbox: Sandbox, folders: Folders): Sandbox {
  const run: Sandbox["run"] = async (job, link) => {
    const wanted = Object.keys(job.folders ?? {});
    const missing = wanted.find((at) => !Object.hasOwn(folders, at));
    if (missing === undefined) {
      return sandbox.run(
        { ...job, folders: Object.fromEntries(wanted.map((at) => [at, folders[at] as string])) },
        link,
      );
    }
    const option = missing === PACKAGES_ROOT ? "--packages DIR" : `--mount ${missing}=DIR`;
    return failedReply(unavailable(`The worker has no ${missing}. Start each worker with ${option}.`));
  };
  return { ...sandbox, run };
}

/** Serves a queue from this machine, with the same supervised sandbox that a runtime embeds. */
export async function startWorker(options: WorkerOptions): Promise<Worker> {
  checkInstallation();
  (await import("./schemas.ts")).checkArguments("startWorker", [options]);
  const { queue, root, concurrency = DEFAULT_CONCURRENCY, logger = await defaultLogger() } = options;
  const { QueueWorker } = await withPeers(import("../queue/worker.ts"));
  const folders = foldersOf(options);
  const view = { root: root === undefined ? undefined : workspaceRoot(root), folders: Object.values(folders) };
  // To the pool, the worker is one runtime, and its processes end with it.
  const sandbox = new SandboxPool({ idleMs: SHARED_IDLE_MS, ...options, processPerRuntime: true }).open(view);
  // A worker that can run nothing must not take runs from those that can.
  const { ok, layers } = await sandbox.diagnose();
  if (!ok) throw new SafeworldError("SANDBOX_UNAVAILABLE", `${layers[0]?.detail}`);
  const worker = new QueueWorker(queue, view.root, withFolders(sandbox, folders), concurrency, reporter(logger));
  const close = (): Promise<void> => worker.close();
  try {
    await worker.ready();
  } catch (error) {
    await close();
    throw error;
  }
  return { close, [Symbol.asyncDispose]: close };
}
