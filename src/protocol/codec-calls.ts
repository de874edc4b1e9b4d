export type CodecCalls = Record<never, never>;
