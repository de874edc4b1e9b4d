import path from "node:path";
import { inWorkspace } from "../../host/paths.ts";
import type { Source } from "../../host/source.ts";
import { messageOf, SafeworldError } from "../../protocol/errors.ts";
import { isError } from "../../protocol/findings.ts";
import { packageFile } from "../../util/package.ts";
import type { HostFiles, Workspace } from "../../workspace/types.ts";
import { actorFor, PROJECT } from "../identity.ts";
import { type Definition, type Judged, judgeAgent } from "./definition.ts";
import { projectFolders, readMarkdown, userFolders } from "./folders.ts";
import type { AgentListing, AgentScope, AgentSource } from "./types.ts";

export interface Agent extends Definition {
  source: AgentSource;
  file: string;
}

type AgentFile = Judged & Pick<Agent, "source" | "file">;

const DUPLICATE = "md-duplicate-name";

/** In rising precedence. */
const SOURCES: Record<AgentScope, AgentSource[]> = {
  user: ["shipped", "user"],
  project: ["shipped", "project"],
  both: ["shipped", "user", "project"],
};

function foldersOf(workspace: Workspace, source: AgentSource): string[] {
  if (source === "shipped") return [packageFile("agents")];
  return source === "user" ? userFolders("agents") : projectFolders(workspace, "agents");
}

function filesOf(workspace: Workspace, source: AgentSource): string[] {
  return foldersOf(workspace, source).flatMap((folder) => {
    // Only Claude Code looks in subfolders. Elsewhere they hold an agent's own skills.
    const pattern = path.basename(path.dirname(folder)) === ".claude" ? "**/*.[mM][dD]" : "*.[mM][dD]";
    const files = workspace.hostFiles.glob(pattern, folder).filter((file) => !file.split(path.sep).includes("skills"));
    return files.sort().map((file) => path.join(folder, file));
  });
}

function judgeFile(hostFiles: HostFiles, file: string): Judged {
  try {
    return judgeAgent({ path: file, text: readMarkdown(hostFiles, file) });
  } catch (error) {
    const findings = [{ rule: "md-unreadable", where: "file", message: messageOf(error) }];
    return { definition: undefined, name: undefined, findings };
  }
}

/** One source overriding another is the usual way to customise. Two files in one source are more often a mistake. */
function replacing(agent: Agent, earlier: Agent | undefined): Agent {
  if (earlier?.source !== agent.source) return agent;
  const message = `is also the name in ${earlier.file}, which is therefore never used.`;
  const hidden = earlier.warnings.filter(({ rule }) => rule === DUPLICATE);
  return {
    ...agent,
    warnings: [...agent.warnings, ...hidden, { rule: DUPLICATE, where: "name", message, severity: "warning" }],
  };
}

/** The agents in one scope, as their folders stood when it was made. */
export class Catalogue {
  readonly files: AgentFile[];
  /** Each name once, in order of name. */
  readonly agents: Agent[];
  readonly #workspace: Workspace;
  readonly #scope: AgentScope;

  constructor(workspace: Workspace, scope: AgentScope) {
    this.#workspace = workspace;
    this.#scope = scope;
    this.files = SOURCES[scope].flatMap((source) =>
      filesOf(workspace, source).map((file) => ({ ...judgeFile(workspace.hostFiles, file), source, file })),
    );
    const loaded = this.files.filter(({ definition }) => definition).map(agentOf);
    const winners = new Map<string, Agent>();
    for (const agent of loaded) winners.set(agent.name, replacing(agent, winners.get(agent.name)));
    this.agents = [...winners.values()].sort((a, b) => (a.name < b.name ? -1 : 1));
  }

  /** How many of the project's files the scope leaves out. They are counted, not read. */
  get outOfScope(): number {
    return this.#scope === "user" ? filesOf(this.#workspace, "project").length : 0;
  }

  /** A broken file that would have won is an error: the agent that it hides may hold more tools. */
  find(name: string): Agent {
    const winner = this.files.findLast((one) => (one.name ?? path.parse(one.file).name) === name);
    if (winner) return agentOf(winner);
    const known = this.agents.map((agent) => agent.name).join(", ");
    const hint = this.outOfScope > 0 ? " The project's own agents load only with the scope project or both." : "";
    throw new SafeworldError("NOT_FOUND", `There is no agent '${name}'. The agents are ${known}.${hint}`);
  }
}

function agentOf({ definition, findings, source, file }: AgentFile): Agent {
  if (definition) return { ...definition, source, file };
  throw new SafeworldError("INVALID_FILE", `${file} is not a valid agent.`, findings.filter(isError));
}

/** An agent that the caller gave by its path. */
export function agentAt(workspace: Workspace, source: Source): Agent {
  return agentOf({ ...judgeAgent(source), ...originOf(workspace, source.path) });
}

export function originOf(workspace: Workspace, file: string): Pick<Agent, "source" | "file"> {
  return { source: inWorkspace(workspace.root, file) ? "project" : "user", file };
}

export function actorOf(workspace: Workspace, { source, file, name }: Agent): string {
  if (source === "shipped") return name;
  return source === "project" ? PROJECT + name : actorFor(workspace, file, name);
}

export function listAgents(workspace: Workspace, scope: AgentScope = "user"): AgentListing {
  const { agents, files, outOfScope } = new Catalogue(workspace, scope);
  return {
    agents: agents.map(({ name, description, source, file, toolset, warnings }) => {
      return { name, description, source, file, tools: [...toolset.names], warnings };
    }),
    invalid: files
      .filter(({ definition }) => !definition)
      .map(({ source, file, findings }) => ({ source, file, findings: findings.filter(isError) })),
    outOfScope,
  };
}
