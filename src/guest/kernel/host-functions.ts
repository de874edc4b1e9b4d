import { host } from "../kernel.ts";
import { callHost } from "./loop.ts";

/** The exports of `safeworld:host`. */
export const functions: Record<string, (input?: unknown) => Promise<unknown>> = Object.fromEntries(
  host("run", "setting").functions.map((name) => [name, (input?: unknown) => callHost(name, input)]),
);
