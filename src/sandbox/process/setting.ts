/** All that a sandbox process is told when it starts. */
export interface ProcessSetting {
  /** The workspace's real path. */
  root: string;
  threads: number;
  timeZone: string | undefined;
  /** Piscina's entry file. */
  piscina: string;
  /** isolated-vm's native addon. */
  addon: string;
}

export interface WorkerSetting extends ProcessSetting {
  board: SharedArrayBuffer;
  /** One for each row of the board. */
  outputs: SharedArrayBuffer[];
}

/** V8's `--max-semi-space-size` for the process. */
export const SEMI_SPACE_MB = 16;
