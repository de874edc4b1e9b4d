/** The file operations that most scripts use, in their synchronous form, and what the other fs units build on. */

export * from "./fs/arguments.ts";
export * from "./fs/looking.ts";
export * from "./fs/names.ts";
export * from "./fs/system.ts";
export * from "./fs/whole-files.ts";
