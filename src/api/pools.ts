import { misuse, SafeworldError } from "../protocol/errors.ts";
import { findBubblewrap } from "../sandbox/host/launch.ts";
import { SandboxPool } from "../sandbox/pool.ts";
import type { SandboxOptions } from "../sandbox/types.ts";
import { checkInstallation } from "./installation.ts";
import type { Pool, PoolOptions, RuntimeOptions } from "./types.ts";

const POOL_OPTIONS = ["threads", "maxQueue", "bubblewrap", "memoryMb", "idleMs"] satisfies (keyof SandboxOptions)[];

const pools = new WeakMap<Pool, SandboxPool>();
/** Those of the runtimes that name none, by their options. An idle one has no process. */
const defaultPools = new Map<string, SandboxPool>();

export async function createPool(options: PoolOptions = {}): Promise<Pool> {
  checkInstallation();
  (await import("./schemas.ts")).checkArguments("createPool", [options]);
  const inner = new SandboxPool(options);
  const close = (): Promise<void> => inner.close();
  if (options.warm !== false && !options.processPerRuntime) {
    // It stays open, so that the process counts as shared from the first runtime on.
    const { ok, layers } = await inner.open({ root: undefined, folders: [] }).diagnose();
    if (!ok) {
      await close();
      throw new SafeworldError("SANDBOX_UNAVAILABLE", `${layers[0]?.detail}`);
    }
  }
  const pool = { memoryMb: inner.memoryMb, close, [Symbol.asyncDispose]: close };
  pools.set(pool, inner);
  return pool;
}

/** Runtimes that name no pool share one, so that their memory has one bound. One with its own bound has its own pool. */
export function poolFor(options: RuntimeOptions): SandboxPool {
  if (options.pool !== undefined) return namedPool(options.pool, options);
  const setting: SandboxOptions = Object.fromEntries(POOL_OPTIONS.map((name) => [name, options[name]]));
  if (setting.memoryMb !== undefined) return new SandboxPool({ ...setting, processPerRuntime: true });
  const key = [...Object.values(setting), findBubblewrap(), process.env.TZ].map(String).join("\0");
  const pool = defaultPools.get(key) ?? new SandboxPool(setting);
  defaultPools.set(key, pool);
  return pool;
}

function namedPool(given: Pool, options: RuntimeOptions): SandboxPool {
  const pool = pools.get(given) ?? misuse("createRuntime: options.pool must come from createPool().");
  if (pool.isClosed) misuse("createRuntime: options.pool is closed.");
  const own = POOL_OPTIONS.find((name) => options[name] !== undefined);
  if (own) misuse(`createRuntime: options.${own} is the same for a whole pool. Pass it to createPool().`);
  return pool;
}
