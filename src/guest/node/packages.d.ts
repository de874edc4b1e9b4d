// Ports of Node's modules that bring no types, or types for another version of Node.

declare module "path-unified/posix" {
  export { default } from "node:path";
}

declare module "path-unified/win32" {
  export { basename, delimiter, dirname, extname, format, isAbsolute, parse, sep } from "node:path";
}

declare module "readable-stream/lib/ours/errors.js" {
  export const codes: Record<string, new (...args: unknown[]) => Error>;
}

declare module "readable-stream/lib/internal/streams/destroy.js" {
  const lifecycle: {
    construct(stream: never, onReady: () => void): void;
    errorOrDestroy(stream: object, error: unknown, isSync?: boolean): void;
  };
  export default lifecycle;
}

declare module "readable-stream/lib/stream.js" {
  export { default } from "node:stream";
}

declare module "punycode/punycode.js" {
  export { default } from "node:punycode";
}
