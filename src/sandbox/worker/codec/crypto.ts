import type { Hash } from "node:crypto";
import { type CryptoCalls, stepBytes } from "../../../protocol/codec-calls.ts";
import type { RunScope } from "../scope.ts";
import { bytes, count, text } from "./checks.ts";
import { cryptoObjects } from "./crypto-objects.ts";
import type { Handles } from "./handles.ts";

const STATE_BYTES = 1024;
const STEP_BYTES = stepBytes("hash");
const KEY_BYTES = 65_536;

// Loaded on first use, because every start of the sandbox would pay for it.
const crypto = (): typeof import("node:crypto") => process.getBuiltinModule("crypto");
const key = (untrusted: unknown): Buffer => bytes(untrusted, KEY_BYTES, "The length of the key or salt");
const sized = (untrusted: unknown): object | undefined =>
  untrusted === undefined ? undefined : { outputLength: count(untrusted, STEP_BYTES, "The length of the output") };

export function cryptoCalls(scope: RunScope, handles: Handles): CryptoCalls {
  const hash = (handle: unknown): Pick<Hash, "digest"> & { update(data: string | Buffer): unknown } =>
    handles.get<Hash>(handle, crypto().Hash, crypto().Hmac as unknown as typeof Hash);

  return {
    random: (size) => crypto().randomFillSync(new Uint8Array(count(size, STEP_BYTES, "The number of bytes"))),
    openHash: (algorithm, size) => handles.open(STATE_BYTES, crypto().createHash(text(algorithm), sized(size))),
    openHmac: (algorithm, secret) => handles.open(STATE_BYTES, crypto().createHmac(text(algorithm), key(secret))),
    copyHash: (handle, size) => handles.open(STATE_BYTES, handles.get<Hash>(handle, crypto().Hash).copy(sized(size))),
    updateHash(handle, data) {
      hash(handle).update(typeof data === "string" ? text(data, STEP_BYTES) : bytes(data, STEP_BYTES));
    },
    digest(handle) {
      const digest = hash(handle).digest("hex");
      handles.close(handle);
      return digest;
    },
    crypto: cryptoObjects(scope, handles),
  };
}
