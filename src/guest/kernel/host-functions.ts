import { LATER, withIdentifiers } from "../../protocol/host-names.ts";
import { host } from "../kernel.ts";
import { decodeData, encodeData } from "./data.ts";
import { fillingOf, later, plannedResult } from "./later.ts";
import { askHost } from "./loop.ts";

/** Calls a host function. Once `signal` is aborted, the run no longer waits for the answer. */
export function callHost(name: string, input: unknown, signal?: AbortSignal): Promise<unknown> {
  return askHost(
    name,
    () => encodeData(input, fillingOf) ?? "null",
    ({ value, planned }) => (planned ? plannedResult(name, planned) : decodeData(value)),
    signal,
  );
}

function exportsOf(names: string[]): Record<string, unknown> {
  const caller = (name: string) => (input?: unknown) => callHost(name, input);
  const groups = Map.groupBy(names, (name) => name.split(".", 1)[0] as string);
  const entries = Array.from(groups, ([first, members]): [string, unknown] => {
    if (members[0] === first) return [first, caller(first)];
    const tools = members.map((name): [string, unknown] => [name.slice(first.length + 1), caller(name)]);
    return [first, Object.fromEntries(withIdentifiers(tools))];
  });
  return Object.fromEntries([[LATER, later], ...withIdentifiers(entries)]);
}

/** The exports of `safeworld:host`: the host's functions, and an object of tools for each server. */
export const functions = exportsOf(host("run", "setting").functions);
