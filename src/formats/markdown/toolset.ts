import type { Refusal } from "../../protocol/refusals.ts";
import type { ToolName } from "../../tools/definitions.ts";
import { clipped } from "../../util/words.ts";
import type { YamlValue } from "../prose-yaml.ts";
import { type Field, itemsOf, switchOf, textOf } from "./front-matter.ts";

/** A server's tool, as in `mcp__crm__find`, or all of them, as in `mcp__crm` and `mcp__crm__*`. */
type ServerTools = `mcp__${string}`;
type AgentTool = ToolName | "restore" | "run_command" | "subagent" | "web_fetch" | ServerTools;

/** All that an agent can do. */
export interface Toolset {
  names: readonly AgentTool[];
  /** The forbidden tools among `web_fetch` and the servers'. The agent's scripts cannot reach those either. */
  withheld: readonly AgentTool[];
  /** The file says `readonly` or `permissionMode: plan`, so the agent holds no server's tool that is an effect. */
  readOnly: boolean;
  /** The file forbids writing, so `bash` and `run_code` may only read. */
  readOnlyScripts: boolean;
  /** The agents that it may delegate to. Undefined means any. */
  delegates: readonly string[] | undefined;
}

export type Warn = (field: Field, rule: string, message: string) => void;

const DEFAULT_TOOLS: AgentTool[] = ["read", "grep", "find", "ls"];
const OWN_TOOLS: AgentTool[] = [
  ...DEFAULT_TOOLS,
  "write",
  "edit",
  "restore",
  "bash",
  "run_code",
  "run_command",
  "web_fetch",
  "subagent",
];
const THE_TOOLS = `The tools are ${OWN_TOOLS.join(", ")} and mcp__SERVER__TOOL.`;
const CLAUDE_CODE_NAMES: Record<string, AgentTool> = {
  glob: "find",
  webfetch: "web_fetch",
  multiedit: "edit",
  agent: "subagent",
  task: "subagent",
};
/** Claude Code's. All but `plan` only say when it asks a person, which here is the policy's job. */
const PERMISSION_MODES = ["plan", "default", "manual", "acceptedits", "auto", "dontask", "bypasspermissions"];
const BY_NAME = new Map([...OWN_TOOLS.map((name) => [name, name] as const), ...Object.entries(CLAUDE_CODE_NAMES)]);

/** The tool that a name means, in either dialect. */
export function toolNamed(name: string): AgentTool | undefined {
  const trimmed = name.trim();
  // A server's name for a tool may have a dot or a slash. In the name that the model sees, each is `_`.
  return isServerItem(trimmed) ? (trimmed.replace(/[^\w*-]/g, "_") as ServerTools) : BY_NAME.get(trimmed.toLowerCase());
}

export function isServerItem(name: string): name is ServerTools {
  return /^mcp__[\w*-]/.test(name);
}

/** Whether a list item, such as `mcp__crm`, includes `tool`. That may itself be an item that names several tools. */
export function covers(item: string, tool: string): boolean {
  if (item === tool || !isServerItem(item)) return item === tool;
  if (item.endsWith("*")) return tool.startsWith(item.slice(0, -1));
  return !item.includes("__", "mcp__".length) && tool.startsWith(`${item}__`);
}

/** An item such as `Read` or `Bash(git log *)`. */
function parseItem(item: string): { tool: AgentTool | undefined; only: string | undefined } {
  const [name = "", ...rest] = item.split("(");
  const only = rest.length === 0 ? undefined : rest.join("(").replace(/\)$/, "");
  return { tool: toolNamed(name), only };
}

function isMap(field: Field | undefined): field is Field & { value: Record<string, YamlValue> } {
  return typeof field?.value === "object" && !Array.isArray(field.value);
}

function granted(field: Field | undefined, warn: Warn): Pick<Toolset, "names" | "delegates"> {
  if (isMap(field)) warn(field, "md-tools", "is a map, which grants only read, grep, find and ls. Write a list.");
  if (!field || field.value === "" || isMap(field)) return { names: DEFAULT_TOOLS, delegates: undefined };
  if (switchOf(field.value) === false) return { names: [], delegates: undefined };
  const names = new Set<AgentTool>();
  const delegates: string[] = [];
  for (const item of itemsOf(field.value)) {
    const { tool, only } = parseItem(item);
    if (!tool) {
      warn(field, "md-unknown-tool", `lists '${item}', which grants nothing. ${THE_TOOLS}`);
    } else if (only !== undefined && tool !== "subagent") {
      warn(field, "md-partial-tool", `lists '${item}', which grants nothing: ${tool} is held whole or not at all.`);
    } else {
      names.add(tool);
      if (tool === "subagent") delegates.push(...itemsOf(only ?? "*"));
    }
  }
  return { names: [...names], delegates: delegates.includes("*") ? undefined : delegates };
}

function isPlanMode(field: Field | undefined, warn: Warn): boolean {
  if (!field?.value) return false;
  const mode = textOf(field)?.toLowerCase() ?? "";
  if (!PERMISSION_MODES.includes(mode))
    warn(field, "md-value", "is ignored. For an agent that only reads, write plan.");
  return mode === "plan";
}

function isReadOnly(fields: ReadonlyMap<string, Field>, warn: Warn): boolean {
  const readonly = fields.get("readonly")?.value;
  // A value that is neither yes nor no counts as yes, so a typo cannot allow writing.
  return isPlanMode(fields.get("permissionmode"), warn) || (Boolean(readonly) && switchOf(readonly) !== false);
}

/** Forbidding a part of a tool, as in `Bash(git push *)`, forbids all of it. */
function forbidden(fields: ReadonlyMap<string, Field>, readOnly: boolean, warn: Warn): Set<AgentTool | undefined> {
  const field = fields.get("disallowedtools");
  const items = field && switchOf(field.value) !== false ? itemsOf(field.value) : [];
  const unknown = items.filter((item) => item !== "*" && !parseItem(item).tool);
  if (field && unknown.length > 0) {
    warn(field, "md-unknown-tool", `lists '${unknown.join("', '")}', which forbids nothing. ${THE_TOOLS}`);
  }
  const tools = fields.get("tools");
  if (isMap(tools)) items.push(...Object.keys(tools.value).filter((name) => !switchOf(tools.value[name])));
  if (readOnly) items.push("write", "edit");
  return new Set(items.includes("*") ? [...OWN_TOOLS, "mcp__*" as const] : items.map((item) => parseItem(item).tool));
}

/** `bash` and `run_code` can do all that the file tools can, so what a file forbids of those binds them too. */
export function readToolset(fields: ReadonlyMap<string, Field>, warn: Warn): Toolset {
  const { names, delegates } = granted(fields.get("tools"), warn);
  const readOnly = isReadOnly(fields, warn);
  const denied = forbidden(fields, readOnly, warn);
  const because = fields.get("disallowedtools") ?? fields.get("tools");
  for (const script of ["bash", "run_code", "run_command"] as const) {
    if (!because || !denied.has("read") || denied.has(script) || !names.includes(script)) continue;
    denied.add(script);
    warn(because, "md-tools", `forbids read, so ${script}, which can read any file, is withheld too.`);
  }
  const readOnlyScripts = denied.has("write") || denied.has("edit");
  const withheld = [...denied]
    .filter((name) => name !== undefined)
    .filter((name) => name === "web_fetch" || isServerItem(name));
  const held = names.filter((name) => !denied.has(name) && !withheld.some((item) => covers(item, name)));
  return { names: held, withheld, readOnly, readOnlyScripts, delegates };
}

/** A child never holds more than its parent. */
export function narrowed(child: Toolset, parent: Toolset): Toolset {
  const within = (some: Toolset, other: Toolset): AgentTool[] =>
    some.names.filter((name) => other.names.some((item) => covers(item, name)));
  return {
    names: [...new Set([...within(child, parent), ...within(parent, child)])],
    withheld: [...child.withheld, ...parent.withheld],
    readOnly: child.readOnly || parent.readOnly,
    readOnlyScripts: child.readOnlyScripts || parent.readOnlyScripts,
    delegates: child.delegates?.filter((name) => parent.delegates?.includes(name) ?? true) ?? parent.delegates,
  };
}

/** `tool` comes from the model, so its length is bounded here. */
export function notHeld(tool: string, reason: string): Refusal {
  return { rule: "toolset", action: "tool.call", resource: clipped(tool, 200), reason, count: 1 };
}
