import os from "node:os";
import { GUEST_OWNER } from "../../../protocol/file-calls.ts";
import { type Bytes, type OptionTable, type Process, parseOptions, refuse } from "../system.ts";
import { USER } from "./shared/machine.ts";

/** These describe the made-up machine of `node:os`. */

async function answer(process: Process, table: OptionTable, text: (given: Set<string>) => Bytes): Promise<void> {
  const { options, operands } = parseOptions(process, table);
  if (operands.length > 0) refuse(`${process.name}: an operand`);
  await process.stdout.write(`${text(new Set(Object.keys(options)))}\n`);
}

export const whoami = (process: Process) => answer(process, {}, () => USER);
export const arch = (process: Process) => answer(process, {}, os.machine);
export const hostname = (process: Process) => answer(process, { ignored: "-f -s --fqdn --short" }, os.hostname);
export const nproc = (process: Process) => answer(process, { ignored: "--all" }, () => `${os.availableParallelism()}`);

export function id(process: Process): Promise<void> {
  const owner = `${GUEST_OWNER}(${USER})`;
  return answer(process, { one: "-u -g -G --user --group --groups", name: "-n --name" }, (given) => {
    if (!given.has("one")) return `uid=${owner} gid=${owner} groups=${owner}`;
    return given.has("name") ? USER : `${GUEST_OWNER}`;
  });
}

export function uname(process: Process): Promise<void> {
  const parts = {
    "-s --kernel-name": os.type(),
    "-n --nodename": os.hostname(),
    "-r --kernel-release": os.release(),
    "-v --kernel-version": os.version(),
    "-m --machine": os.machine(),
    "-o --operating-system": "GNU/Linux",
  };
  const table = {
    ...Object.fromEntries(Object.keys(parts).map((spellings) => [spellings, spellings])),
    all: "-a --all",
  };
  return answer(process, table, (given) => {
    const shown = Object.entries(parts).flatMap(([name, value]) => (given.has(name) || given.has("all") ? value : []));
    return shown.join(" ") || os.type();
  });
}
