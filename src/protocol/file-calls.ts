export type FileCalls = Record<never, never>;
