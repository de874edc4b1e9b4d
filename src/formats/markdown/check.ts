import type { Source } from "../../host/source.ts";
import type { Finding } from "../../protocol/findings.ts";
import { EMPTY_PROMPT, judgeAgent } from "./definition.ts";
import { type Agent, originOf } from "./discovery.ts";
import { readFrontMatter } from "./front-matter.ts";
import { findSkills, isSkillFile, judgeSkill } from "./skill-files.ts";

/** Judges an agent as it would run from `root`, or a skill. */
export function checkMarkdown(root: string, source: Source): { findings: Finding[]; summary?: string[] } {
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
  const agent = { ...definition, ...originOf(root, source.path) };
  findings.push(...skillFindings(root, agent).map((one) => ({ ...one, line: fields.get("skills")?.line })));
  return { findings, summary: [`${definition.name} holds ${tools}.`] };
}

function checkSkill(source: Source): { findings: Finding[] } {
  const { description, findings } = judgeSkill(source);
  if (description !== "" || findings.length > 0) return { findings };
  const message = "is missing, so a model cannot tell when the skill applies.";
  return { findings: [{ rule: "md-skill", where: "description", message, severity: "warning" }] };
}

function skillFindings(root: string, agent: Agent): Finding[] {
  const about = { rule: "md-skills", where: "skills" };
  const { faults } = findSkills(root, agent, "both");
  if (faults.length > 0) return faults.map((message) => ({ ...about, message }));
  if (findSkills(root, agent, "user").faults.length === 0) return [];
  return [{ ...about, message: "lists a skill of the project, so the agent needs --scope both.", severity: "warning" }];
}
