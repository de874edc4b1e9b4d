import { codes } from "readable-stream/lib/ours/errors.js";
import { errors } from "../shared/checks.ts";

/** Has readable-stream make errors of Node's shape. Its modules read this table as they load, so this comes first. */

const CHUNK_TYPES = "of type string or an instance of Buffer, TypedArray, or DataView";

for (const [code, Original] of Object.entries(codes)) {
  function NodeError(...args: unknown[]): Error {
    if (code === "ERR_INVALID_ARG_TYPE" && args[0] === "chunk")
      return errors().wrongType("chunk", CHUNK_TYPES, args[2]);
    return errors().coded(Object.getPrototypeOf(Original), code, new Original(...args).message);
  }
  Reflect.set(codes, code, NodeError);
}

Reflect.set(codes, "ERR_STREAM_UNABLE_TO_PIPE", function NodeError(): Error {
  return errors().coded(Error, "ERR_STREAM_UNABLE_TO_PIPE", "Cannot pipe to a closed or destroyed stream");
});
