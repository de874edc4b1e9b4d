import type EventEmitter from "node:events";
import { SIGNALS } from "../../../protocol/process-calls.ts";
import type { Wait } from "../../kernel/loop.ts";
import { when } from "../../kernel/waits.ts";
import { host } from "../../kernel.ts";
import { errors } from "../shared/checks.ts";

const ALIASES: Record<string, string> = { SIGIOT: "SIGABRT", SIGPOLL: "SIGIO" };

export const nameOfSignal = (signal: number): NodeJS.Signals => `SIG${SIGNALS[signal]}` as NodeJS.Signals;

/** 0 if there is no such signal. */
function numberOf(name: unknown): number {
  if (typeof name !== "string" || !name.startsWith("SIG")) return 0;
  return Math.max(0, SIGNALS.indexOf((ALIASES[name] ?? name).slice(3)));
}

export function signalOf(given: unknown): number {
  const signal = typeof given === "string" ? numberOf(given.toUpperCase()) : given;
  if (typeof signal === "number" && signal > 0 && signal in SIGNALS) return signal;
  throw errors().coded(TypeError, "ERR_UNKNOWN_SIGNAL", `Unknown signal: ${String(given)}`);
}

export function callFailed(syscall: string, code: string, errno: number): NodeJS.ErrnoException {
  return Object.assign(new Error(`${syscall} ${code}`), { errno: -errno, code, syscall });
}

export function kill(pid: unknown, signal: unknown = "SIGTERM"): true {
  const target = typeof pid === "string" ? Number(pid) : pid;
  if (typeof target !== "number" || target !== (target | 0)) throw errors().wrongType("pid", "of type number", pid);
  if (Number.isInteger(signal) && !((signal as number) in SIGNALS)) throw callFailed("kill", "EINVAL", 22);
  if (host("process", "kill", target, signal === 0 ? 0 : signalOf(signal || "SIGTERM"))) return true;
  throw callFailed("kill", "ESRCH", 3);
}

let wait: Wait | undefined;

/** A signal is handled for as long as `process` has a listener for it. That keeps no process alive. */
export function setHandled(process: EventEmitter, event: string, isHandled: boolean): void {
  const signal = numberOf(event);
  if (signal === 0) return;
  if (event === "SIGKILL" || event === "SIGSTOP") throw callFailed("uv_signal_start", "EINVAL", 22);
  host("process", "handle", signal, isHandled);
  if (!wait) listen(process);
}

function listen(process: EventEmitter): void {
  wait = when(["signal", 0], () => {
    const signal = host("process", "takeSignal");
    listen(process);
    if (signal) process.emit(nameOfSignal(signal), nameOfSignal(signal), signal);
  });
  wait.ref(false);
}
