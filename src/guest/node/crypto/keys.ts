import { CRYPTO_FUNCTIONS } from "../../../protocol/crypto-calls.ts";
import { defer } from "../../kernel/loop.ts";
import { checkFunction } from "../shared/checks.ts";
import { PROMISIFIED } from "../shared/symbols.ts";
import type { Fn } from "../shared/types.ts";
import { CryptoKey, classes } from "./classes.ts";
import { call } from "./remote.ts";

/** The members of node:crypto that the worker carries out. */

export { CryptoKey };

/** As in Node, bad arguments throw at once, and only the failure of the work itself reaches the callback. */
function later(name: string, args: unknown[], callback: unknown): void {
  let outcome: unknown[];
  try {
    const result = call(name, args);
    outcome = name === "generateKeyPairSync" ? [null, ...Object.values(result as object)] : [null, result];
  } catch (error) {
    if (!isOfWork(error as NodeJS.ErrnoException)) throw error;
    outcome = [error];
  }
  checkFunction(callback, "callback");
  defer(() => (callback as Fn)(...outcome));
}

function isOfWork({ name, code }: NodeJS.ErrnoException): boolean {
  return name === "Error" && (code === undefined || /^ERR_(OSSL|CRYPTO_OPERATION_FAILED)/.test(code));
}

function withCallback(name: string): Fn {
  return (...args) => {
    const at = args.findLastIndex((arg) => arg !== undefined);
    if (typeof args[at] === "function") later(name, args.slice(0, at), args[at]);
    else later(name, args, undefined);
  };
}

export const members: Record<string, unknown> = { ...classes };

for (const name of CRYPTO_FUNCTIONS.filter((listed) => /^[a-z]/.test(listed))) {
  const Kind = name.startsWith("create") ? (members[name.slice("create".length)] as Fn | undefined) : undefined;
  members[name] = Kind?.bind(undefined) ?? ((...args: unknown[]) => call(name, args));
  if (name.endsWith("Sync")) members[name.slice(0, -"Sync".length)] = withCallback(name);
}

/** These have one name for both forms, and this many arguments before the callback. */
for (const [name, count] of Object.entries({ sign: 3, verify: 4, diffieHellman: 1, encapsulate: 1, decapsulate: 2 })) {
  members[name] = (...args: unknown[]): unknown => {
    if (args[count] === undefined) return call(name, args);
    checkFunction(args[count], "callback");
    return later(name, args.slice(0, count), args[count]);
  };
}

members.getDiffieHellman = members.createDiffieHellmanGroup;
Object.assign(members.generateKeyPair as Fn, {
  [PROMISIFIED]: async (...args: unknown[]) => call("generateKeyPairSync", args),
});
