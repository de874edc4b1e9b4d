import { folder } from "../../support/folders.ts";
import { setUp } from "../../support/runtime.ts";
import { setVariables } from "../../support/variables.ts";

/** An agent's file. `keys` are more lines of its front matter. */
export function agentFile(name, ...keys) {
  return ["---", `name: ${name}`, `description: The ${name}.`, ...keys, "---", `You are ${name}.`].join("\n");
}

/** A workspace that holds `files`, for a user whose home holds `home`. */
export async function setUpAgents({ files = {}, home = {}, ...options } = {}) {
  setVariables({ HOME: folder(home) });
  const workspace = await setUp(files, options);
  const run = (agent, more = {}) => workspace.runtime.run({ agent, task: "Go", model: "openai/m", ...more });
  return { ...workspace, run };
}

export const offered = (request) => request.tools?.map((tool) => tool.function.name) ?? [];
export const lastSaid = (request) => request.messages.at(-1).content;
export const speaker = (request) => /^You are (\S+)\./.exec(request.messages[0].content)?.[1];
