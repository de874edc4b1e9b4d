import path from "node:path";
import { mayMount } from "../../gate/derived.ts";
import { inWorkspace } from "../../host/paths.ts";
import { SafeworldError } from "../../protocol/errors.ts";
import { MB } from "../../protocol/limits.ts";
import type { Core } from "../../run/core.ts";
import type { HostFiles } from "../../workspace/types.ts";
import type { Agent } from "./discovery.ts";
import { findSkills } from "./skill-files.ts";
import type { AgentScope } from "./types.ts";

/** The skills' files are sent to the sandbox with every tool call. */
const MAX_SKILLS_MB = 16;

export interface Skills {
  /** What the system prompt says of them. */
  prompt: string;
  mounts: Record<string, Uint8Array> | undefined;
}

/** Plain files only, since a link could lead anywhere. */
function filesOf(hostFiles: HostFiles, folder: string): string[] {
  return hostFiles
    .entries(folder)
    .filter(({ name }) => !name.startsWith(".") && name !== "node_modules")
    .flatMap((entry) => {
      const file = path.join(folder, entry.name);
      return entry.isDirectory() ? filesOf(hostFiles, file) : entry.isFile() ? file : [];
    });
}

/** The declared skills, to be seen read-only at `/skills/NAME`. Throws if one is missing. */
export function mountSkills({ workspace, gate }: Core, actor: string, agent: Agent, scope: AgentScope): Skills {
  if (agent.skills.length === 0) return { prompt: "", mounts: undefined };
  const { root, hostFiles } = workspace;
  const mounts: Record<string, Uint8Array> = {};
  const { skills, faults } = findSkills(workspace, agent, scope);
  if (faults.length > 0) throw new SafeworldError("INVALID_FILE", `${agent.name} ${faults.join(" It ")}`);
  let bytes = 0;
  for (const { name, folder } of skills) {
    for (const file of filesOf(hostFiles, folder)) {
      const mounted = `skills/${name}/${inWorkspace(folder, file)}`;
      if (!mayMount(gate, actor, inWorkspace(root, file) ?? mounted)) continue;
      bytes += hostFiles.stat(file)?.size ?? 0;
      if (bytes > MAX_SKILLS_MB * MB) {
        throw new SafeworldError("INVALID_FILE", `The skills of ${agent.name} hold more than ${MAX_SKILLS_MB} MB.`);
      }
      mounts[`/${mounted}`] = hostFiles.read(file);
    }
  }
  const lines = skills.map(({ name, entry, description }) => `- ${name} (/skills/${name}/${entry}): ${description}`);
  return {
    prompt: `When one of these skills fits the task, read its file and follow it:\n${lines.join("\n")}`,
    mounts,
  };
}
