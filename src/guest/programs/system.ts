/** All that a shell command is written against. Import from here, never from system/, so that each class exists once. */

export * from "./system/bytes.ts";
export { descriptorNamed } from "./system/devices.ts";
export * from "./system/errors.ts";
export * from "./system/files.ts";
export * from "./system/locale.ts";
export * from "./system/options.ts";
export * from "./system/pattern.ts";
export * from "./system/process.ts";
export { installPrograms, isProgram, programNames } from "./system/programs.ts";
export * from "./system/quote.ts";
export * from "./system/streams.ts";
export * from "./system/working-directory.ts";
export { forbidWrites } from "./system/writes.ts";
