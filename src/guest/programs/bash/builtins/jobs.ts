import { SIGNALS } from "../../../../protocol/process-calls.ts";
import { host } from "../../../kernel.ts";
import { singleQuoted } from "../../commands/shared/escapes.ts";
import { type Bytes, Failure, fail, Killed, refuse } from "../../system.ts";
import type { Job, Shell } from "../shell.ts";
import { signalName } from "../signals.ts";
import { type Builtin, optionsOf } from "./builtin.ts";

/** The signals whose default is to end a process, and that scripts send. */
const DEADLY = ["HUP", "INT", "KILL", "TERM", "USR1", "USR2", "ALRM", "PIPE"];

/** What `trap` takes besides signals. */
const EVENTS = ["ERR", "RETURN"];

const visibleJobs = ({ outerJobs, jobs }: Shell): Job[] => [...outerJobs, ...jobs];

function jobNamed(jobs: readonly Job[], name: Bytes): Job | undefined {
  if (/^%[%+]?$/.test(name)) return jobs.at(-1);
  return name[0] === "%" ? jobs[Number(name.slice(1)) - 1] : jobs.find(({ pid }) => `${pid}` === name);
}

export const JOBS: Record<string, Builtin> = {
  async trap(shell, call) {
    const { options, operands } = optionsOf(call, { print: "-p" });
    const { traps } = shell;
    if (options.print || operands.length === 0) {
      for (const name of operands.length > 0 ? operands.map(signalName) : [...SIGNALS, ...EVENTS]) {
        const action = traps.get(name);
        if (action !== undefined)
          await shell.print(`trap -- ${singleQuoted(action)} ${SIGNALS.indexOf(name) > 0 ? "SIG" : ""}${name}\n`);
      }
      return 0;
    }
    const [action = "-", ...signals] = operands.length === 1 ? ["-", ...operands] : operands;
    for (const given of signals) {
      const name = signalName(given);
      if (name === "DEBUG") refuse("trap: DEBUG", "It has EXIT, ERR and RETURN.");
      if (!EVENTS.includes(name) && !SIGNALS.includes(name))
        throw new Failure(`${given}: invalid signal specification`);
      if (action === "-") traps.delete(name);
      else traps.set(name, action);
      if (traps.has(name) && !EVENTS.includes(name)) host("process", "noteTrap");
    }
    return 0;
  },

  async wait(shell, call) {
    const { options, operands } = optionsOf(call, { next: "-n" });
    const wanted = operands.map(
      (name) =>
        jobNamed(shell.jobs, name) ??
        fail(name[0] === "%" ? `${name}: no such job` : `pid ${name} is not a child of this shell`, 127),
    );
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

  jobs(shell, call) {
    const { options, operands } = optionsOf(call, { pids: "-p", running: "-r" });
    if (operands.length > 0) refuse("jobs: an operand");
    const jobs = visibleJobs(shell);
    const describe = ({ pid, command }: Job, index: number): Bytes =>
      options.pids
        ? `${pid}\n`
        : `[${index + 1}]${"+-"[jobs.length - 1 - index] ?? " "}  ${"Running".padEnd(24)}${command} &\n`;
    return shell.print(jobs.map((job, index) => (job.isRunning ? describe(job, index) : "")).join(""));
  },

  disown(shell, call) {
    const { options, operands } = optionsOf(call, { all: "-a" });
    const find = (name: Bytes): Job =>
      jobNamed(shell.jobs, name) ?? fail(`${name === "%%" ? "current" : name}: no such job`);
    const dropped = options.all ? shell.jobs : (operands.length > 0 ? operands : ["%%"]).map(find);
    shell.jobs = shell.jobs.filter((job) => !dropped.includes(job));
    return 0;
  },

  async kill(shell, { args }) {
    const names = [...args];
    const option = /^-./.test(names[0] ?? "") ? names.shift()?.slice(1) : "TERM";
    const signal = signalName((option === "s" || option === "n" ? names.shift() : option) ?? "");
    if (signal !== "EXIT" && !DEADLY.includes(signal))
      refuse(`kill: -${option}`, `It sends ${DEADLY.join(", ")} and 0.`);
    let status = 0;
    for (const name of names) {
      const job = jobNamed(visibleJobs(shell), name);
      if (name === `${shell.pid}` && signal !== "EXIT") {
        if (signal === "KILL" || !shell.traps.has(signal)) throw new Killed(SIGNALS.indexOf(signal));
        await shell.session.runTrap(shell, signal, 0);
      }
      if (!job && name !== `${shell.pid}`)
        refuse(`kill: ${name}, which this shell did not start,`, "It sees no real process.");
      if (job && !job.isRunning) {
        shell.warn(`kill: (${job.pid}) - No such process`);
        status = 1;
        // Bash starts a background job with interrupts ignored.
      } else if (signal !== "EXIT" && signal !== "INT") job?.task.kill(SIGNALS.indexOf(signal));
    }
    return status;
  },
};
