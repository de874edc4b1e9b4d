/** The options that Node gives minimatch. */
export const SYNTAX = {
  nonegate: true,
  nocomment: true,
  windowsPathsNoEscape: true,
  optimizationLevel: 2,
  platform: "linux",
} as const;
