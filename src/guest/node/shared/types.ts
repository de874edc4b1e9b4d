export type Fn = (...args: unknown[]) => unknown;

/** Ends a step of a stream. */
export type Done = (error?: Error | null) => void;
