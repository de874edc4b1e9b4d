import { LATER, withIdentifiers } from "../../protocol/host-names.ts";
import type { BriefAnswer } from "../../protocol/job.ts";
import { hooks, host, natives } from "../kernel.ts";
import { decodeData, encodeData } from "./data.ts";
import { checkKeys, expectResults, fillingOf, later, plannedResult } from "./later.ts";
import { forget, register, type Taker } from "./loop.ts";
import { beforeRejecting, beforeResolving, opened } from "./promises.ts";

/** Leaving the isolate costs more than the rest of a call, so calls that are made together leave together. */
const BATCH = { calls: 256, length: 65_536 };

const withResolvers: () => PromiseWithResolvers<unknown> = natives.Promise.withResolvers.bind(natives.Promise);
let ids: number[] = [];
let names: string[] = [];
let inputs: string[] = [];
let heldLength = 0;
let unanswered = 0;

function sendHeld(): void {
  hooks.sendHeld = undefined;
  try {
    host("run", "calls", ids, names, inputs);
  } catch (error) {
    // Such as a stack overflow, which a later try may not meet.
    hooks.sendHeld = sendHeld;
    throw error;
  }
  ids = [];
  names = [];
  inputs = [];
  heldLength = 0;
}

/** Calls a host function. Once `signal` is aborted, the run no longer waits for the answer. */
export function callHost(name: string, input: unknown, signal?: AbortSignal): Promise<unknown> {
  // The error is made now, so that its stack shows the guest's call.
  const call = new HostCall(name, new Error());
  try {
    const encoded = `${encodeData(input, fillingOf) ?? null}`;
    checkKeys(encoded);
    call.send(encoded, signal);
  } catch (error) {
    call.reject(error);
  }
  return call.result.promise;
}

class HostCall implements Taker {
  readonly result = withResolvers();
  readonly #name: string;
  readonly #error: Error;
  #id = 0;
  #isOpen = false;

  constructor(name: string, error: Error) {
    this.#name = name;
    this.#error = error;
    opened(this.result.promise);
  }

  send(input: string, signal: AbortSignal | undefined): void {
    this.#id = register(this);
    this.#isOpen = true;
    ids.push(this.#id);
    names.push(this.#name);
    inputs.push(input);
    heldLength += input.length;
    hooks.sendHeld = sendHeld;
    // The host can start on the first while the guest's task goes on.
    const isDue = ++unanswered === 1 || ids.length >= BATCH.calls || heldLength >= BATCH.length;
    if (signal) this.#abandonOn(signal);
    try {
      if (isDue) sendHeld();
    } catch {
      // The call is still held, so it has not failed.
    }
  }

  take(answer: BriefAnswer): void {
    this.#close();
    let value: unknown;
    if (typeof answer === "string") value = decodeData(answer);
    else if (answer.ok) value = answer.planned ? plannedResult(this.#name, answer.planned) : decodeData(answer.value);
    else {
      host("run", "heardFailure", this.#id);
      this.reject(Object.assign(this.#error, { message: answer.message, code: answer.code }));
      return;
    }
    beforeResolving(this.result.promise, value);
    this.result.resolve(value);
  }

  reject(reason: unknown): void {
    beforeRejecting(this.result.promise);
    this.result.reject(reason);
  }

  #abandonOn(signal: AbortSignal): void {
    const abandon = (): void => {
      if (!this.#isOpen) return;
      this.#close();
      forget(this.#id);
      this.reject(signal.reason);
    };
    signal.addEventListener("abort", abandon, { once: true });
  }

  #close(): void {
    this.#isOpen = false;
    unanswered--;
  }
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

if (host("module", "plansEffects")) expectResults();

/** The exports of `safeworld:host`: the host's functions, and an object of tools for each server. */
export const functions = exportsOf(host("run", "setting").functions);
