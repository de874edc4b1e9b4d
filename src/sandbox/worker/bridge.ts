import { isQueryUrl } from "../../gate/http.ts";
import type { RunCalls, Services, ThrownAcross } from "../../protocol/calls.ts";
import { GUEST_ROOT } from "../../protocol/changes.ts";
import type { Failure } from "../../protocol/errors.ts";
import { MB, overQuota, timedOut } from "../../protocol/limits.ts";
import { moduleService } from "../modules/index.ts";
import { clock, type Row } from "../process/board.ts";
import { codecService } from "./codec.ts";
import { gitCalls } from "./git.ts";
import { setting } from "./ivm.ts";
import { type Caller, processService, write } from "./processes/service.ts";
import { pythonService } from "./python.ts";
import type { Bridge } from "./realm.ts";
import { vmService } from "./vm.ts";
import { wasmService } from "./wasm.ts";

/** The worker's side of the isolate's boundary. Every argument here is the guest's, and may be anything. */

const MAX_ERROR_LENGTH = 16_384;

const SERVICES: { [Name in keyof Services]: (caller: Caller, row: Row) => Services[Name] } = {
  run: runService,
  process: processService,
  fs: ({ guest }) => guest.files.calls,
  module: ({ guest }) => guest.service("module", moduleService),
  codec: ({ guest }) => guest.service("codec", codecService),
  wasm: ({ guest }) => wasmService(guest),
  vm: ({ guest, record }, row) =>
    guest.service("vm", () => vmService(guest, () => Math.min(row.deadline, record.cutAt))),
  python: ({ guest }) => pythonService(guest),
  git: ({ guest }, row) => gitCalls(guest.run, row),
};

export function bridgeFor(caller: Caller, row: Row): Bridge {
  const { record, tree } = caller;
  const { run } = caller.guest;
  const handlerOf = handlersFor(caller, row);
  return (service, call, ...args) => {
    try {
      // isolated-vm stops its own clock during a call out.
      const now = clock();
      if (now > row.deadline) run.end({ error: timedOut(run.job.limits) });
      else if (now > record.cutAt) tree.freeze(record);
      if (run.ending || !record.guest) return undefined;
      return handlerOf(service, call)(...args.map(unshared));
    } catch (error) {
      return across(error);
    }
  };
}

/** Names arrive as new strings, which a `Map` finds several times faster than an object does. */
function handlersFor(caller: Caller, row: Row): (service: unknown, call: unknown) => Bridge {
  const opened = new Map<unknown, { calls: Record<string, unknown>; handlers: Map<unknown, Bridge> }>();
  return (service, call) => {
    let open = opened.get(service);
    const known = open?.handlers.get(call);
    if (known) return known;
    if (!open && typeof service === "string" && Object.hasOwn(SERVICES, service)) {
      const calls = SERVICES[service as keyof Services](caller, row) as unknown as Record<string, unknown>;
      open = { calls, handlers: new Map() };
      opened.set(service, open);
    }
    const method = typeof call === "string" && !(call in Object.prototype) ? open?.calls[call] : undefined;
    if (!open || typeof method !== "function") throw new TypeError("There is no such call out of the sandbox.");
    const handler: Bridge = method.bind(open.calls);
    open.handlers.set(call, handler);
    return handler;
  };
}

/** isolated-vm copies every buffer but a shared one. */
function unshared(value: unknown): unknown {
  return value instanceof Uint8Array && value.buffer instanceof SharedArrayBuffer ? value.slice() : value;
}

function across(error: unknown): ThrownAcross {
  const { name, message, code }: NodeJS.ErrnoException = error instanceof Error ? error : new Error(String(error));
  const shown = setting.root === undefined ? message : message.replaceAll(`${setting.root}/`, `${GUEST_ROOT}/`);
  return { thrown: { name, message: shown, ...(code && { code }) } };
}

function text(value: unknown): string {
  if (typeof value !== "string") throw new TypeError("Expected a string.");
  return value;
}

/** An uncaught error, as Node prints it. A stack usually begins with the message. */
function printed({ message, stack = "", frame }: Failure): string {
  const body = stack.includes(message.slice(message.indexOf(": ") + 1).trim()) ? stack : `${message}\n${stack}`;
  return `${frame ? `${frame}\n\n` : ""}${body.trimEnd()}\n`;
}

function runService(caller: Caller): RunCalls {
  const { guest, record, tree } = caller;
  const { run } = guest;
  const { argv, env, functions, limits } = guest.job;
  const isCell = run.job.lasting && !record.parent;
  const pids = { pid: record.pid, ppid: record.parent?.pid ?? 0 };
  const withinResultSize = (json: unknown, what: string): string =>
    Buffer.byteLength(text(json)) > limits.resultMb * MB ? run.exceed("resultMb", what) : text(json);
  let lastCall = 0;
  return {
    unit: (name) => guest.evaluate(guest.realm.unit(text(name))),
    write(fd, data) {
      const outcome = write(caller, fd, data);
      if (outcome === "full") record.heldBy = record.endpoint(fd).outgoing;
      return outcome !== "broken";
    },
    now: () => Math.floor(clock() - guest.startedAt),
    setting: () => ({ argv, env, functions, memoryMb: limits.memoryMb, ...pids, ...record.place }),
    calls(ids, names, inputs) {
      const { queries } = run;
      for (let at = 0; at < ids.length; at++) {
        const id = Number(ids[at]);
        // A stack overflow can cut this loop short, and the guest then sends all of them again.
        if (id <= lastCall) continue;
        if (queries.made >= limits.hostCalls) run.exceed("hostCalls", "The number of calls to the host");
        if (queries.sent > limits.writeMb * MB) run.exceed("writeMb", "What was sent to host functions");
        const json = withinResultSize(inputs[at], "A host function's input");
        queries.add(caller, id, text(names[at]).slice(0, 256), json);
        lastCall = id;
      }
      // The host can start on these while the guest's task goes on.
      queries.flush();
    },
    heardFailure: (id) => run.queries.markHeard(caller, Number(id)),
    isQuery: (url) => isQueryUrl(run.gate.spec.http ?? [], text(url)),
    value(json) {
      if (isCell && Buffer.byteLength(text(json)) > limits.resultMb * MB) {
        run.lateError ??= { code: "QUOTA_EXCEEDED", message: overQuota(limits, "resultMb", "The cell's value") };
      } else if (!record.parent) run.value = withinResultSize(json, "The run's value");
    },
    exit(code) {
      tree.measure(record);
      // A process's status is its low byte.
      tree.end(record, Number(code) & 255);
    },
    fail(message, stack, status) {
      const error = guest.failure(text(message).slice(0, MAX_ERROR_LENGTH), text(stack).slice(0, 2 * MAX_ERROR_LENGTH));
      if (isCell) {
        run.lateError ??= error;
        return;
      }
      const exitCode = Number(status) & 255;
      if (!record.parent && exitCode !== 0) run.stop({ error, exitCode });
      record.descriptors.get(2)?.write(printed(error));
      tree.end(record, exitCode);
    },
  };
}
