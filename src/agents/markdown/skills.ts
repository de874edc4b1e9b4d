import fs from "node:fs";
import path from "node:path";
import { inWorkspace } from "../../core/paths.ts";
import type { Environment } from "../../core/types.ts";
import { NO_RULE } from "../../model/index.ts";
import { messageOf, SafeworldError } from "../../protocol/errors.ts";
import { formatFinding } from "../../protocol/findings.ts";
import { MB } from "../../protocol/limits.ts";
import type { AgentScope } from "./api.ts";
import type { Agent } from "./discovery.ts";
import { projectFolders, readMarkdown, userFolders } from "./folders.ts";
import { readFrontMatter, textOf } from "./front-matter.ts";

/** They travel with every tool call. */
const MAX_SKILLS_MB = 16;
const SKILL_NAME = /^(?!\.)[^/\\\p{Cc}]{1,64}$/u;

interface Skill {
  name: string;
  description: string;
  /** Its real path. */
  folder: string;
  /** Why it cannot be used. */
  fault?: string;
}

export interface Skills {
  /** What the system prompt says of them. */
  prompt: string;
  mounts: Record<string, Uint8Array> | undefined;
}

function readSkill(file: string): Skill {
  const skill = {
    name: path.basename(path.dirname(file)),
    description: "",
    folder: fs.realpathSync(path.dirname(file)),
  };
  try {
    const { fields, findings } = readFrontMatter(readMarkdown(file));
    const name = textOf(fields.get("name")) ?? skill.name;
    const description = textOf(fields.get("description"))?.slice(0, 1024) ?? "";
    let fault = findings.map(formatFinding).join(" ") || undefined;
    if (!SKILL_NAME.test(name)) fault = "its name cannot be that of a folder.";
    if (textOf(fields.get("disablemodelinvocation"))?.toLowerCase() === "true")
      fault = "it sets disable-model-invocation.";
    return { ...skill, name, description, fault };
  } catch (error) {
    return { ...skill, fault: messageOf(error) };
  }
}

/** A skill's folder may be a link. Its `SKILL.md` may not, so a link cannot bring in a folder that is no skill. */
function skillsIn(folder: string): Skill[] {
  const names = fs.statSync(folder, { throwIfNoEntry: false })?.isDirectory() ? fs.readdirSync(folder).sort() : [];
  return names
    .map((name) => path.join(folder, name, "SKILL.md"))
    .filter((file) => fs.existsSync(file) && fs.lstatSync(file).isFile())
    .map(readSkill);
}

function findSkills(root: string, agent: Agent, scope: AgentScope): Skill[] {
  const places = [
    path.join(agent.file.replace(/\.md$/i, ""), "skills"),
    ...(agent.source === "project" || scope !== "user" ? projectFolders(root, "skills").reverse() : []),
    ...userFolders("skills").reverse(),
  ];
  const found = places.flatMap(skillsIn);
  return agent.skills.map((name) => {
    const skill = found.find((one) => one.name === name);
    if (skill && !skill.fault) return skill;
    const cause = skill
      ? `which cannot be used: ${skill.fault}`
      : `which is in none of ${places.join(", ")}. Those hold ${found.map((one) => one.name).join(", ") || "no skill"}.`;
    throw new SafeworldError("INVALID_FILE", `${agent.name} declares the skill '${name}', ${cause}`);
  });
}

/** Plain files only, since a link could lead anywhere. */
function filesOf(folder: string): string[] {
  return fs
    .globSync("**", { cwd: folder, withFileTypes: true, exclude: ({ name }) => name === "node_modules" })
    .filter((entry) => entry.isFile())
    .map((entry) => path.join(entry.parentPath, entry.name));
}

/** The declared skills, to be seen read-only at `/skills/NAME`. Throws if one is missing. */
export function mountSkills({ root, gate }: Environment, actor: string, agent: Agent, scope: AgentScope): Skills {
  if (agent.skills.length === 0) return { prompt: "", mounts: undefined };
  const mounts: Record<string, Uint8Array> = {};
  const skills = findSkills(root, agent, scope);
  let bytes = 0;
  for (const { name, folder } of skills) {
    for (const file of filesOf(folder)) {
      const mounted = `skills/${name}/${inWorkspace(folder, file)}`;
      // A mount is no way round the guard on secrets, or round a rule that denies a file.
      const { verdict, rule } = gate.check({ actor, action: "fs.read", resource: inWorkspace(root, file) ?? mounted });
      if (verdict !== "allow" && rule !== NO_RULE) continue;
      bytes += fs.statSync(file).size;
      if (bytes > MAX_SKILLS_MB * MB) {
        throw new SafeworldError("INVALID_FILE", `The skills of ${agent.name} hold more than ${MAX_SKILLS_MB} MB.`);
      }
      mounts[`/${mounted}`] = fs.readFileSync(file);
    }
  }
  const lines = skills.map(({ name, description }) => `- ${name} (/skills/${name}/SKILL.md): ${description}`);
  return {
    prompt: `When one of these skills fits the task, read its file and follow it:\n${lines.join("\n")}`,
    mounts,
  };
}
