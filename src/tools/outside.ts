// The tools that reach past the workspace. Each call is a run, so it is gated and bounded as a script's would be.
import * as z from "zod";
import { JSON_SCHEMAS } from "../host/functions.ts";
import type { Core } from "../run/core.ts";
import { areTooMany, type Offer, offersTo } from "./declarations.ts";
import { parameters } from "./definitions.ts";
import { defineTool, runShipped, type ToolSetting } from "./index.ts";
import { searchFunctions } from "./search-functions.ts";
import type { Tool } from "./types.ts";

/** The search that goes with `run_code`, if there are too many functions to list. */
export function searchIfNeeded(core: Core, { task, readOnlyScripts, withholds }: ToolSetting): Tool[] {
  const offers = offersTo(core, { actor: task.actor, readOnly: readOnlyScripts, withholds });
  return areTooMany(offers) ? [searchFunctions(core, offers)] : [];
}

export function webFetch(setting: ToolSetting): Tool {
  const description =
    "Fetch a URL with GET, and show it as text. It reaches only the hosts that the policy allows. A long page says which offset comes next.";
  // Claude Code's WebFetch takes a `prompt` about the page. Here the model gets the page itself.
  const input = parameters(
    {
      url: z.string().describe("An http: or https: URL"),
      offset: z.int().min(0).optional().describe("The first character to show, counted from 0"),
    },
    ({ prompt: _, ...rest }) => rest,
  );
  return defineTool({ name: "web_fetch", description, input, readOnly: true }, (given, signal) =>
    runShipped(setting, "web-fetch", given, { readOnly: true, signal }),
  );
}

/** `crm.find` as an agent's file and a model know it: `mcp__crm__find`. */
export function mcpName(name: string): string {
  return `mcp__${name.replace(".", "__").replace(/[^\w-]/g, "_")}`;
}

/** One tool of a server, called directly. */
export function serverTool([name, declared]: Offer, setting: ToolSetting): Tool {
  const isEffect = "effect" in declared;
  const about = [declared.description, isEffect && "It joins the plan, and happens only when a person commits that."];
  const { $schema: _, id: __, ...schema } = JSON_SCHEMAS.get(declared.input) ?? {};
  // The host checks the input against the server's own schema.
  const input = z.looseObject({}).meta(schema);
  const tool = { name: mcpName(name), description: about.filter(Boolean).join(" "), input, readOnly: !isEffect };
  return defineTool(tool, (given, signal) =>
    runShipped(setting, "host-call", { name, input: given }, { readOnly: !isEffect, signal }),
  );
}
