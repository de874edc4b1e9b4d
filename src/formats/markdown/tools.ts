import type { Finding } from "../../protocol/findings.ts";
import type { Core } from "../../run/core.ts";
import type { Offer } from "../../tools/declarations.ts";
import { createTool, type ToolSetting } from "../../tools/index.ts";
import { mcpName, searchIfNeeded, serverTool, webFetch } from "../../tools/outside.ts";
import { restore } from "../../tools/restore.ts";
import { runCommand } from "../../tools/run-command.ts";
import type { Tool } from "../../tools/types.ts";
import { covers, isServerItem, type Toolset } from "./toolset.ts";

function serversTools({ functions }: Core): Offer[] {
  return [...functions.own].filter(([name]) => name.includes("."));
}

/** Warnings about the items of a toolset that name no tool of a connected server. */
export function unconnectedWarnings(core: Core, { names, withheld }: Toolset): Finding[] {
  const offered = serversTools(core).map(([name]) => mcpName(name));
  const warn = (items: readonly string[], where: string, advice: string): Finding[] =>
    items
      .filter((item) => isServerItem(item) && !offered.some((tool) => covers(item, tool)))
      .map((item) => {
        const message = `lists '${item}', which no connected server offers${advice}`;
        return { rule: "md-no-server", where, message, severity: "warning" };
      });
  return [
    ...warn(names, "tools", ". Name the server with --servers FILE."),
    ...warn(offered.length > 0 ? withheld : [], "disallowedTools", ", so it forbids nothing."),
  ];
}

/** The tools that a toolset stands for. `subagent` is left out where there is none to give. */
export async function toolsOf(
  core: Core,
  { names, withheld, readOnly, readOnlyScripts }: Toolset,
  given: Omit<ToolSetting, "readOnlyScripts">,
  subagent: (() => Tool) | undefined,
): Promise<Tool[]> {
  const withholds = (name: string): boolean =>
    name.includes(".") && withheld.some((item) => covers(item, name.startsWith("http.") ? "web_fetch" : mcpName(name)));
  const setting = { ...given, readOnlyScripts, withholds };
  const own = names.map((name) => {
    if (name === "subagent") return subagent?.();
    if (name === "web_fetch") return webFetch(setting);
    if (name === "restore") return readOnlyScripts ? undefined : restore(core, given.task);
    if (name === "run_command") return runCommand(core, given.task)[0];
    return isServerItem(name) ? undefined : createTool(core, name, setting);
  });
  const servers = serversTools(core)
    .filter(([name]) => !withholds(name) && names.some((item) => covers(item, mcpName(name))))
    .filter(([, declared]) => !(readOnly && "effect" in declared))
    .map((offer) => serverTool(offer, setting));
  const search = names.includes("run_code") ? searchIfNeeded(core, setting) : [];
  return [...(await Promise.all(own)).filter((tool) => tool !== undefined), ...search, ...servers];
}
