import type { Dirent } from "node:fs";
import path from "node:path";
import type { Source } from "../../host/source.ts";
import { messageOf } from "../../protocol/errors.ts";
import { type Finding, formatFinding } from "../../protocol/findings.ts";
import { clipped, named } from "../../util/words.ts";
import type { HostFiles, Workspace } from "../../workspace/types.ts";
import type { Agent } from "./discovery.ts";
import { projectFolders, readMarkdown, userFolders } from "./folders.ts";
import { readFrontMatter, switchOf, textOf } from "./front-matter.ts";
import type { AgentScope } from "./types.ts";

const SKILL_NAME = /^(?!\.)[^/\\\p{Cc}]{1,64}$/u;
const DESCRIBED_CHARACTERS = 1024;
/** How far below a skills folder a skill may lie, as in `skills/team/web/style`. */
const MAX_DEPTH = 3;

interface Skill {
  name: string;
  description: string;
  /** Its real path. */
  folder: string;
  /** `SKILL.md`, as the folder spells it. */
  entry: string;
  /** Why it cannot be used. */
  fault?: string;
}

export function isSkillFile(file: string): boolean {
  return path.basename(file).toLowerCase() === "skill.md";
}

export function judgeSkill({
  path: file,
  text,
}: Source): Pick<Skill, "name" | "description"> & { findings: Finding[] } {
  const { fields, findings } = readFrontMatter(text);
  const name = textOf(fields.get("name")) ?? path.basename(path.dirname(file));
  const fault = (key: string, message: string): void => {
    findings.push({ rule: "md-skill", where: fields.get(key)?.key ?? key, message, line: fields.get(key)?.line });
  };
  if (!SKILL_NAME.test(name)) fault("name", "cannot be the name of a folder, which a skill is mounted as.");
  if (switchOf(fields.get("disablemodelinvocation")?.value)) {
    fault("disablemodelinvocation", "is set, so no agent may use the skill.");
  }
  return { name, description: clipped(textOf(fields.get("description")) ?? "", DESCRIBED_CHARACTERS), findings };
}

function readSkill(hostFiles: HostFiles, file: string): Skill {
  const place = { folder: hostFiles.realPath(path.dirname(file)), entry: path.basename(file) };
  try {
    const { findings, ...skill } = judgeSkill({ path: file, text: readMarkdown(hostFiles, file) });
    return { ...place, ...skill, fault: findings.map(formatFinding).join(" ") || undefined };
  } catch (error) {
    return { ...place, name: path.basename(path.dirname(file)), description: "", fault: messageOf(error) };
  }
}

/** None for a file, a broken link or a folder that the user may not list. */
function entriesOf(hostFiles: HostFiles, folder: string): Dirent[] {
  try {
    return hostFiles.entries(folder).sort((a, b) => (a.name < b.name ? -1 : 1));
  } catch {
    return [];
  }
}

/** A skill's folder may be a link. Its `SKILL.md` may not, so a link cannot bring in a folder that is no skill. */
function skillsIn(hostFiles: HostFiles, folder: string, depth = 0): Skill[] {
  const entries = entriesOf(hostFiles, folder);
  const entry = entries.find((one) => one.isFile() && isSkillFile(one.name));
  if (entry && depth > 0) return [readSkill(hostFiles, path.join(folder, entry.name))];
  if (depth === MAX_DEPTH) return [];
  return entries
    .filter((one) => !one.isFile() && !one.name.startsWith(".") && one.name !== "node_modules")
    .flatMap(({ name }) => skillsIn(hostFiles, path.join(folder, name), depth + 1));
}

/** The skills that an agent declares. Each fault says why one is unusable, and reads on from the agent's name. */
export function findSkills(
  workspace: Workspace,
  agent: Pick<Agent, "file" | "source" | "skills">,
  scope: AgentScope,
): { skills: Skill[]; faults: string[] } {
  const places = [
    path.join(agent.file.replace(/\.md$/i, ""), "skills"),
    ...(agent.source === "project" || scope !== "user" ? projectFolders(workspace, "skills").reverse() : []),
    ...userFolders("skills").reverse(),
  ];
  const found = agent.skills.length === 0 ? [] : places.flatMap((place) => skillsIn(workspace.hostFiles, place));
  const skills: Skill[] = [];
  const faults: string[] = [];
  for (const name of agent.skills) {
    const skill = found.find((one) => one.name === name);
    const cause = skill
      ? skill.fault && `which cannot be used: ${skill.fault}`
      : `which is in none of ${places.join(", ")}. Those hold ${named(found.map((one) => one.name)) || "no skill"}.`;
    if (cause) faults.push(`declares the skill '${name}', ${cause}`);
    else if (skill) skills.push(skill);
  }
  return { skills, faults };
}
