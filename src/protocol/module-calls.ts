export type ModuleCalls = Record<never, never>;
