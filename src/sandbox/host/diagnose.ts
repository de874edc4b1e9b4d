import { defaultGate } from "../../gate/default.ts";
import { GUEST_ROOT } from "../../protocol/changes.ts";
import type { Job, Reply } from "../../protocol/job.ts";
import { DEFAULT_LIMITS } from "../../protocol/limits.ts";
import type { Diagnosis, Sandbox } from "../types.ts";
import type { Children } from "./children.ts";
import type { Jail } from "./jail.ts";
import { seccompFilter } from "./seccomp.ts";

const PROBE: Job = {
  workspace: { id: "doctor", inMemory: true },
  actor: "doctor",
  program: { kind: "snippet", path: `${GUEST_ROOT}/[code]`, source: "export default 1" },
  argv: [],
  env: {},
  stdin: "",
  limits: DEFAULT_LIMITS,
  policy: "doctor",
  readOnly: true,
  functions: [],
  answers: [],
};

/** Runs a guest, and reports on the process that it ran in. */
export async function diagnose(sandbox: Sandbox, children: Children, jail: Jail): Promise<Diagnosis> {
  const { error } = (await sandbox.run(PROBE, { attempt: () => () => defaultGate().spec })) as Reply;
  const confinement = error ? error.message : await children.shared().confinement;
  if (typeof confinement === "string")
    return { ok: false, layers: [{ name: "isolate", on: false, detail: confinement }] };
  const jailed = jail.bubblewrap !== undefined;
  const filtered = jailed && seccompFilter() !== undefined;
  const whyUnfiltered = jailed ? `There is no filter for ${process.arch}.` : "It needs bubblewrap.";
  const layers: [name: string, on: boolean, detail: string][] = [
    ["isolate", true, "Each run has a fresh V8 context, a memory limit and a deadline."],
    ["separate process", true, "A watchdog ends it when a guest overruns, and the host replaces it."],
    ["empty environment", confinement.emptyEnvironment, "The process gets none of the host's variables."],
    ["no core dumps", true, "A crash writes no memory to disk."],
    ["permission model", confinement.permissionModel, "Node lets the process write no file and start no program."],
    ["seccomp", filtered, filtered ? "No sockets, new processes, ptrace, io_uring or namespaces." : whyUnfiltered],
    ["bubblewrap", jailed, jailed ? "No network, and a read-only view of only what it needs." : jail.whyOff],
  ];
  return { ok: true, layers: layers.map(([name, on, detail]) => ({ name, on, detail })) };
}
