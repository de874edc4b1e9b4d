/** All that a shell command is written against. Import from here, never from command/, so that each class exists once. */

export * from "./command/bytes.ts";
export * from "./command/errors.ts";
export * from "./command/files.ts";
export * from "./command/locale.ts";
export * from "./command/options.ts";
export * from "./command/pattern.ts";
export * from "./command/process.ts";
export { installPrograms, isProgram, programNames } from "./command/programs.ts";
export * from "./command/quote.ts";
export * from "./command/streams.ts";
export { forbidWrites } from "./command/writes.ts";
