import { EventEmitter, on } from "node:events";
import { type Alarm, clearAlarm, defer, nextTick, refAlarm, setAlarm } from "../kernel/loop.ts";
import { load } from "../kernel.ts";
import { checkFunction, checkInteger, checkObject, checkOneOf, errors } from "../node/shared/checks.ts";
import { keepNames } from "../node/shared/show.ts";
import type { Fn } from "../node/shared/types.ts";
import { located } from "./changes.ts";
import {
  absolute,
  encodedName,
  type FsOptions,
  isFailed,
  must,
  optionsOf,
  pathOf,
  paths,
  switchOf,
  system,
} from "./common.ts";
import { asBigInts, Stats, statsFrom } from "./stats.ts";
import { watchPath } from "./watched-paths.ts";

function ignoring(given: unknown): (name: string) => boolean {
  const tests = [given ?? []].flat().map((rule): ((name: string) => unknown) => {
    if (typeof rule === "function") return rule as Fn;
    if (rule instanceof RegExp) return (name) => name.search(rule) >= 0;
    if (typeof rule !== "string")
      throw errors().wrongType("options.ignore", "one of type string or function or an instance of RegExp", rule);
    return (name) => load("fs/glob-match").matchesGlob(rule.includes("/") ? name : paths().basename(name), rule, false);
  });
  return (name) => tests.some((test) => test(name));
}

/** Only the run's own processes can give it an event, so it keeps none of them waiting. */
class FSWatcher extends EventEmitter {
  #stop: (() => void) | undefined;

  constructor(path: string, options: FsOptions) {
    super();
    const recursive = options.recursive !== null && switchOf(options, "recursive");
    const isIgnored = ignoring(options.ignore);
    must(system("stat", absolute(path), true), "watch", path);
    const root = located(absolute(path), true);
    this.#stop = watchPath(root, recursive, (type, changed) => {
      const name = changed === root ? paths().basename(root) : paths().relative(root, changed);
      if (!isIgnored(name)) this.emit("change", type, encodedName(name, options));
    });
    if (options.signal?.aborted) nextTick(() => this.close());
    else options.signal?.addEventListener("abort", () => this.close());
  }

  close(): void {
    if (this.#stop) nextTick(() => this.emit("close"));
    this.#stop?.();
    this.#stop = undefined;
  }

  ref(): this {
    return this;
  }

  unref(): this {
    return this;
  }
}

export function watch(path: unknown, options?: unknown, listener = options): FSWatcher {
  const watcher = new FSWatcher(pathOf(path, "filename"), optionsOf(options));
  return typeof listener === "function" ? watcher.on("change", listener as Fn) : watcher;
}

export async function* changes(path: unknown, options: FsOptions = {}): AsyncGenerator<object> {
  checkObject(options, "options");
  switchOf(options, "persistent");
  switchOf(options, "recursive");
  const { signal, encoding } = options;
  if (options.maxQueue !== undefined) checkInteger(options.maxQueue, "options.maxQueue");
  if (encoding && typeof encoding !== "string") throw errors().wrongValue("encoding", encoding, "is invalid encoding");
  if (options.overflow !== undefined) checkOneOf(options.overflow, "options.overflow", ["ignore", "error"]);
  const watcher = watch(path, options);
  // The script awaits the next event, so the run must last for whatever may cause one.
  const waiting = options.persistent === false ? undefined : setAlarm(2 ** 31, () => {});
  try {
    for await (const [eventType, filename] of on(watcher, "change", { signal }))
      yield { __proto__: null, eventType, filename };
  } finally {
    watcher.close();
    if (waiting) clearAlarm(waiting);
  }
}

/** Polls, as Node's does. */
class StatWatcher extends EventEmitter {
  #alarm: Alarm | undefined;
  #keepsAlive: boolean;

  constructor(path: string, options: FsOptions) {
    super();
    this.#keepsAlive = options.persistent !== false;
    const intervalMs = checkInteger(options.interval ?? 5007, "interval", 0, 2 ** 32 - 1);
    const look = (): Stats | undefined => {
      const fields = system("stat", path, true, true);
      return isFailed(fields) ? undefined : statsFrom(fields, options);
    };
    const zeros = new Stats(...Array(14).fill(0));
    const absent = options.bigint ? asBigInts(zeros) : zeros;
    let last = look();
    let lastFound = last ?? absent;
    const poll = (): void => {
      this.#alarm = setAlarm(Math.max(1, intervalMs), () => {
        poll();
        const [latest, earlier] = [look(), lastFound];
        const isSame = (["ino", "mode", "size", "mtimeMs", "ctimeMs"] as const).every(
          (name) => latest?.[name] === last?.[name],
        );
        last = latest;
        lastFound = latest ?? lastFound;
        if (!isSame) this.emit("change", latest ?? absent, earlier);
      });
      refAlarm(this.#alarm, this.#keepsAlive);
    };
    poll();
    if (!last) defer(() => this.#alarm && this.emit("change", absent, absent));
  }

  #hold(keepsAlive: boolean): this {
    this.#keepsAlive = keepsAlive;
    if (this.#alarm) refAlarm(this.#alarm, keepsAlive);
    return this;
  }

  ref(): this {
    return this.#hold(true);
  }

  unref(): this {
    return this.#hold(false);
  }

  stop(): void {
    if (!this.#alarm) return;
    clearAlarm(this.#alarm);
    this.#alarm = undefined;
    nextTick(() => this.emit("stop"));
  }
}

keepNames({ FSWatcher, StatWatcher });

const polled = new Map<string, StatWatcher>();

export function watchFile(given: unknown, options: unknown, listener = options): StatWatcher {
  const path = paths().resolve(pathOf(given));
  checkFunction(listener, "listener");
  const watcher = polled.get(path) ?? new StatWatcher(path, optionsOf(options));
  polled.set(path, watcher);
  return watcher.on("change", listener as Fn);
}

export function unwatchFile(given: unknown, listener?: unknown): void {
  const path = paths().resolve(pathOf(given));
  const watcher = polled.get(path);
  if (typeof listener === "function") watcher?.off("change", listener as Fn);
  else watcher?.removeAllListeners("change");
  if (watcher?.listenerCount("change") !== 0) return;
  watcher.stop();
  polled.delete(path);
}
