/** The file operations that most scripts use, in their synchronous form, and what the other fs units build on. */

export * from "./arguments.ts";
export * from "./looking.ts";
export * from "./names.ts";
export * from "./system.ts";
export * from "./whole-files.ts";
