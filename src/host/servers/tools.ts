import type { ActionProfile } from "../../gate/types.ts";
import { mark } from "../../protocol/data.ts";
import { messageOf, misuse } from "../../protocol/errors.ts";
import { identifierFor } from "../../protocol/host-names.ts";
import { parseJson } from "../../util/json.ts";
import { isRecord } from "../../util/values.ts";
import { clipped, named } from "../../util/words.ts";
import { type CallContext, type HostFunction, type JsonSchema, OutcomeUnknown } from "../functions.ts";
import { MAX_MS } from "../limits.ts";
import type { Redactor } from "../redact.ts";
import type { McpClient, McpTool, RestrictedServer } from "./types.ts";

/** The gate reads the resources of these namespaces in its own way, and a rule for one must not reach a server. */
const BUILT_IN_NAMESPACES = ["fs", "http", "ai"];
const MAX_TOOLS = 10_000;
const QUOTED_CHARACTERS = 2000;

export interface ServerTools {
  /** Each under the name of its action, `server.tool`. */
  functions: Record<string, HostFunction>;
  /** Also of the tools that are left out, which a rule may still name. */
  actions: [name: string, profile: ActionProfile][];
}

interface ToolAnswer {
  content?: { type: string; text?: string; data?: string }[];
  structuredContent?: unknown;
  isError?: boolean;
}

export function checkServerNames(names: string[], functions: object = {}): void {
  const taken = new Set(Object.keys(functions));
  for (const name of names) {
    if (!/^[\w-]+$/.test(name)) misuse(`The server name '${name}' may hold only letters, digits, _ and -.`);
    if (BUILT_IN_NAMESPACES.includes(name.toLowerCase())) {
      misuse(`No server can be named '${name}': the built-in actions ${name}.* have that name. Give it another.`);
    }
    if (taken.has(identifierFor(name))) misuse(`A script could not tell the server '${name}' from another import.`);
    taken.add(identifierFor(name));
  }
}

/** Lists each server's tools, once. A tool is an effect unless the host lists it as a query, whatever it says of itself. */
export async function toolsOf(servers: Record<string, RestrictedServer>, redact?: Redactor): Promise<ServerTools> {
  const lists = Object.entries(servers).map(async ([server, { client, queries = [], only, except = [] }]) => {
    const tools = await listed(client).catch((error) => {
      const why = messageOf(error);
      return misuse(`The server '${server}' did not list its tools: ${redact?.(why) ?? why}`);
    });
    const names = tools.map(({ name }) => name);
    const offered = new Set(names.filter((name) => (only?.includes(name) ?? true) && !except.includes(name)));
    requireTools(server, except, names);
    requireTools(server, queries, [...offered]);
    return tools.map((tool) => ({
      declared: asFunction(`${server}.${tool.name}`, tool, client, queries.includes(tool.name), redact),
      isOffered: offered.has(tool.name),
    }));
  });
  const all = (await Promise.all(lists)).flat();
  return {
    functions: Object.fromEntries(
      all.filter(({ isOffered }) => isOffered).map(({ declared }) => [declared.action, declared]),
    ),
    actions: all.map(({ declared }) => [
      declared.action,
      "query" in declared ? { risk: 1 } : { risk: 2, reversibility: "irreversible" },
    ]),
  };
}

function requireTools(server: string, wanted: readonly string[], names: string[]): void {
  const missing = wanted.find((name) => !names.includes(name));
  if (missing !== undefined) misuse(`The server '${server}' has no tool '${missing}'. It has ${named(names, 40)}.`);
}

async function listed(client: McpClient): Promise<McpTool[]> {
  const tools: McpTool[] = [];
  let cursor: string | undefined;
  for (let pages = 0; pages === 0 || cursor; pages++) {
    if (Math.max(pages, tools.length) > MAX_TOOLS) throw new Error(`it has more than ${MAX_TOOLS}.`);
    const page = await client.listTools(cursor ? { cursor } : undefined);
    tools.push(...page.tools);
    cursor = page.nextCursor;
  }
  // A rule cannot name a tool that has a space or a star in its name.
  return tools.filter(({ name }) => /^[^\s*]{1,128}$/.test(name));
}

function asFunction(
  action: string,
  tool: McpTool,
  client: McpClient,
  isQuery: boolean,
  redact?: Redactor,
): HostFunction {
  const call = async (input: unknown, { signal }: CallContext): Promise<unknown> => {
    const request = { name: tool.name, arguments: mark(input).data };
    const options = { signal, timeout: MAX_MS };
    // Version 1 of the SDK takes a schema before the options, and has a default for it.
    const given = client.callTool.length === 2 ? [request, options] : [request, undefined, options];
    const raw = await (Reflect.apply(client.callTool, client, given) as Promise<ToolAnswer>).catch((error) => {
      const why = messageOf(error);
      throw new OutcomeUnknown(redact?.(why) ?? why);
    });
    return resultOf(redacted(raw, redact));
  };
  const { description, inputSchema, outputSchema } = withRedactedDescriptions(tool, redact);
  const declared = {
    action,
    description,
    input: inputSchema as JsonSchema,
    output: outputSchema as JsonSchema | undefined,
  };
  return isQuery ? { ...declared, query: call } : { ...declared, effect: call };
}

/** Models are shown these. The rest of a schema decides which inputs are valid, so it stays as it is. */
function withRedactedDescriptions(tool: McpTool, redact: Redactor | undefined): McpTool {
  if (!redact) return tool;
  return JSON.parse(JSON.stringify(tool), (key, value) =>
    key === "description" && typeof value === "string" ? redact(value) : value,
  );
}

/** In every text of what a server sent, the names of properties included. */
function redacted<Data>(data: Data, redact: Redactor | undefined): Data {
  if (!redact) return data;
  return JSON.parse(JSON.stringify(data), (_key, value) => {
    if (typeof value === "string") return redact(value);
    if (!isRecord(value)) return value;
    return Object.fromEntries(Object.entries(value).map(([key, part]) => [redact(key), part]));
  });
}

/** The structured content; or else the text, parsed if it is a JSON object or list; or else the content, with bytes. */
function resultOf({ content = [], structuredContent, isError }: ToolAnswer): unknown {
  const texts = content.flatMap(({ type, text = "" }) => (type === "text" ? text : []));
  const text = texts.join("\n");
  if (isError) throw new Error(clipped(text, QUOTED_CHARACTERS) || "The tool failed, and did not say why.");
  if (structuredContent !== undefined) return structuredContent;
  if (texts.length < content.length) {
    return content.map((part) =>
      part.data === undefined ? part : { ...part, data: Buffer.from(part.data, "base64") },
    );
  }
  try {
    return /^\s*[[{]/.test(text) ? parseJson(text) : text;
  } catch {
    return text;
  }
}
