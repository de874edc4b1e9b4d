import { singleQuoted } from "../../../commands/shared/escapes.ts";
import { type Bytes, Failure, Killed, parseOptions, refuse } from "../../../lib/command.ts";
import type { Job, Shell } from "../shell.ts";
import { SIGNALS, signalName } from "../signals.ts";
import { BUILTIN_SYNTAX, type Builtin } from "./builtin.ts";

/** The signals whose default is to end a process, and that scripts send. */
const DEADLY = ["HUP", "KILL", "TERM", "USR1", "USR2", "ALRM", "PIPE"];

function jobNamed({ jobs }: Shell, name: Bytes): Job | undefined {
  if (/^%[%+]?$/.test(name)) return jobs.at(-1);
  return name[0] === "%" ? jobs[Number(name.slice(1)) - 1] : jobs.find(({ pid }) => `${pid}` === name);
}

export const JOBS: Record<string, Builtin> = {
  async trap(shell, call) {
    const { options, operands } = parseOptions(call, { print: "-p" }, BUILTIN_SYNTAX);
    const { traps } = shell;
    if (options.print || operands.length === 0) {
      for (const name of operands.length > 0 ? operands.map(signalName) : [...SIGNALS, "ERR"]) {
        const action = traps.get(name);
        if (action !== undefined)
          await shell.print(`trap -- ${singleQuoted(action)} ${SIGNALS.indexOf(name) > 0 ? "SIG" : ""}${name}\n`);
      }
      return 0;
    }
    const [action = "-", ...signals] = operands.length === 1 ? ["-", ...operands] : operands;
    for (const given of signals) {
      const name = signalName(given);
      if (name === "DEBUG" || name === "RETURN") refuse(`trap: ${name}`, "It has EXIT and ERR.");
      if (name !== "ERR" && !SIGNALS.includes(name)) throw new Failure(`${given}: invalid signal specification`);
      if (action === "-") traps.delete(name);
      else traps.set(name, action);
    }
    return 0;
  },

  async wait(shell, call) {
    const { options, operands } = parseOptions(call, { next: "-n" }, BUILTIN_SYNTAX);
    const wanted = operands.map((name) => {
      const job = jobNamed(shell, name);
      if (!job)
        throw new Failure(name[0] === "%" ? `${name}: no such job` : `pid ${name} is not a child of this shell`, 127);
      return job;
    });
    const jobs = wanted.length > 0 ? wanted : shell.jobs;
    if (options.next) {
      if (jobs.length === 0) return 127;
      const first = await shell.task.interruptible(Promise.race(jobs.map((job) => job.done.then(() => job))));
      shell.jobs = shell.jobs.filter((job) => job !== first);
      return first.done;
    }
    const statuses = await shell.task.interruptible(Promise.all(jobs.map(({ done }) => done)));
    if (wanted.length > 0) return statuses.at(-1) as number;
    shell.jobs = [];
    return 0;
  },

  kill(shell, { args }) {
    const names = [...args];
    const option = /^-./.test(names[0] ?? "") ? names.shift()?.slice(1) : "TERM";
    const signal = signalName((option === "s" || option === "n" ? names.shift() : option) ?? "");
    if (signal !== "EXIT" && !DEADLY.includes(signal))
      refuse(`kill: -${option}`, `It sends ${DEADLY.join(", ")} and 0.`);
    let status = 0;
    for (const name of names) {
      const job = jobNamed(shell, name);
      if (name === `${shell.pid}` && signal !== "EXIT") throw new Killed(SIGNALS.indexOf(signal));
      if (!job && name !== `${shell.pid}`)
        refuse(`kill: ${name}, which this shell did not start,`, "It sees no real process.");
      if (job && !job.isRunning) {
        shell.warn(`kill: (${job.pid}) - No such process`);
        status = 1;
      } else if (signal !== "EXIT") job?.task.kill(SIGNALS.indexOf(signal));
    }
    return status;
  },
};
