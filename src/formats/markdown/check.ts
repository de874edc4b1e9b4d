import type { Source } from "../../host/source.ts";
import type { Finding } from "../../protocol/findings.ts";
import type { Workspace } from "../../workspace/types.ts";
import { EMPTY_PROMPT, judgeAgent } from "./definition.ts";
import { type Agent, originOf } from "./discovery.ts";
import { readFrontMatter } from "./front-matter.ts";
import { findSkills, isSkillFile, judgeSkill } from "./skill-files.ts";

/** Judges an agent as it would run in `workspace`, or a skill. */
export function checkMarkdown(workspace: Workspace, source: Source): { findings: Finding[]; summary?: string[] } {
  if (isSkillFile(source.path)) return checkSkill(source);
  const { definition, findings: loading } = judgeAgent(source);
  // An agent with no prompt can run, but is hardly what its author meant.
  const findings = loading.map((one): Finding => (one.rule === EMPTY_PROMPT ? { ...one, severity: "error" } : one));
  if (!definition) return { findings };

  const { fields } = readFrontMatter(source.text);
  const tools = definition.toolset.names.join(", ") || "no tool";
  if (!fields.get("tools")?.value) {
    // In Claude Code and in pi, such an agent has every tool.
    const message = `is not given, so the agent only reads: it holds ${tools}. To let it change files, list write, edit or bash too.`;
    findings.push({ rule: "md-no-tools", where: "tools", message, severity: "warning" });
  }
  const agent = { ...definition, ...originOf(workspace, source.path) };
  findings.push(...skillFindings(workspace, agent).map((one) => ({ ...one, line: fields.get("skills")?.line })));
  return { findings, summary: [`${definition.name} holds ${tools}.`] };
}

function checkSkill(source: Source): { findings: Finding[] } {
  const { description, findings } = judgeSkill(source);
  if (description !== "" || findings.length > 0) return { findings };
  const message = "is missing, so a model cannot tell when the skill applies.";
  return { findings: [{ rule: "md-skill", where: "description", message, severity: "warning" }] };
}

function skillFindings(workspace: Workspace, agent: Agent): Finding[] {
  const about = { rule: "md-skills", where: "skills" };
  const { faults } = findSkills(workspace, agent, "both");
  if (faults.length > 0) return faults.map((message) => ({ ...about, message }));
  if (findSkills(workspace, agent, "user").faults.length === 0) return [];
  return [{ ...about, message: "lists a skill of the project, so the agent needs --scope both.", severity: "warning" }];
}
