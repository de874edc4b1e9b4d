// Ports of Node's modules that bring no types, or types for another version of Node.

declare module "path-unified/src/path.js" {
  export const posix: import("node:path").PlatformPath;
  export const win32: import("node:path").PlatformPath;
}

declare module "events/events.js" {
  export { default } from "node:events";
}

declare module "readable-stream/lib/stream.js" {
  export { default } from "node:stream";
}

declare module "punycode/punycode.js" {
  export { default } from "node:punycode";
}
