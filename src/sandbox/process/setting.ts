/** All that a sandbox process is told when it starts. */
export interface ProcessSetting {
  /** The workspace's real path, unless the process serves workspaces in memory. */
  root: string | undefined;
  threads: number;
  /** The pool's memory bound. */
  boundMb: number;
  timeZone: string | undefined;
  /** isolated-vm's native addon. */
  addon: string;
  /** The folders of Pyodide and of the package that it imports, if it is installed beside us. */
  pyodide: { pyodide: string; ws: string } | undefined;
}

export interface WorkerSetting extends ProcessSetting {
  board: SharedArrayBuffer;
  /** One for each row of the board. */
  outputs: SharedArrayBuffer[];
}

/** V8's `--max-semi-space-size` for the process. */
export const SEMI_SPACE_MB = 16;

export const V8_FLAGS = [
  `--max-semi-space-size=${SEMI_SPACE_MB}`,
  // On a thread of its own, V8 would optimise a guest's function past the run's end and outside all its limits.
  "--wasm-sync-tier-up",
];

/** For each of its `threads`, how many more a process may start while those are held by slow runs. */
export const EXTRA_THREADS = 3;

/** How many actors' isolates a worker keeps in any case. */
export const RECENT_ACTORS = 12;

/** Limits on the further isolates that workers keep for actors that come back. See regulars.ts. */
export const REGULAR = {
  /** One process's such isolates together may take this share of the pool's memory bound, up to `maxMb`. */
  share: 0.1,
  maxMb: 1024,
  /** A larger one is not kept: a new isolate costs less than collecting its garbage. */
  isolateMb: 5,
  /** One is dropped when its actor has not run for this long. */
  awayMs: 60_000,
};

/** Where Linux gives a process its own size. */
export const SIZE_FILE = "/proc/self/statm";
