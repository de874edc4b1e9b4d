import { parseDocument } from "yaml";
import * as z from "zod";
import { SafeworldError } from "../../protocol/errors.ts";
import { isRecord } from "../../util/values.ts";
import { DISK_FILES } from "../../workspace/host-files.ts";
import { FLAG, TEXT, TEXT_LIST, TEXT_MAP } from "../options.ts";
import { readSource } from "../source.ts";

/** The `mcpServers` JSON that MCP clients share. It may hold keys, so no message quotes it. */

/** Other clients keep keys of their own here. Those that restrict a server hold here too, and none grants anything. */
const Entry = z
  .object(
    {
      command: TEXT.min(1, "is empty").optional(),
      args: TEXT_LIST.default([]),
      env: TEXT_MAP.default({}),
      cwd: TEXT.optional(),
      url: TEXT.optional(),
      type: TEXT.optional(),
      headers: TEXT_MAP.default({}),
      queries: TEXT_LIST.default([]),
      disabled: FLAG.optional(),
      enabled: FLAG.optional(),
      includeTools: TEXT_LIST.optional(),
      excludeTools: TEXT_LIST.default([]),
      disabledTools: TEXT_LIST.default([]),
    },
    "must be an object",
  )
  .refine(
    (entry) => isOff(entry) || (entry.command === undefined) !== (entry.url === undefined),
    "needs either a command or a url",
  );

const ServersFile = z.object(
  {
    mcpServers: z.record(
      z.string(),
      z.preprocess(refuseOtherRestrictions, Entry),
      'must be an object of servers by name, as in { "mcpServers": { … } }',
    ),
  },
  "must be an object",
);

export interface ServerEntry extends z.output<typeof Entry> {
  /** Those of the host's environment that were filled in. */
  variables: Record<string, string>;
}

/** Clients name their restrictions in many ways, and one that was ignored would restrict nothing. */
function refuseOtherRestrictions(entry: unknown, context: z.RefinementCtx): unknown {
  if (!isRecord(entry) || isOff(entry)) return entry;
  for (const [key, value] of Object.entries(entry)) {
    const allowsAll = key === "tools" && JSON.stringify(value) === '["*"]';
    if (!/tools$|^(?:dis|en)abled?$/i.test(key) || Object.hasOwn(Entry.shape, key) || allowsAll) continue;
    const message = "is not a key here, so it would restrict nothing. Use includeTools, excludeTools or disabled";
    context.addIssue({ code: "custom", path: [key], message });
  }
  return entry;
}

function isOff({ disabled, enabled }: { disabled?: boolean; enabled?: boolean }): boolean {
  return disabled === true || enabled === false;
}

/** The servers that are not disabled, with `${NAME}` and `${NAME:-default}` filled from the host's environment. */
export function readServers(file: string): Record<string, ServerEntry> {
  const fail = (why: string): never => {
    throw new SafeworldError("INVALID_FILE", `${file}: ${why}.`);
  };
  const { text } = readSource(DISK_FILES, file);
  let untrusted: unknown;
  try {
    untrusted = JSON.parse(text);
  } catch (error) {
    const place = / \(line \d+ column \d+\)$/.exec((error as Error).message)?.[0] ?? "";
    fail(
      text.trim()
        ? `it is not valid JSON${place}, which has no comments, final commas or Markdown fences`
        : "it is empty",
    );
  }
  // JSON.parse keeps only the last of two equal keys. JSON is YAML, whose parser reports them.
  const repeated = parseDocument(text).errors.find(({ code }) => code === "DUPLICATE_KEY");
  if (repeated) fail(`it gives a key twice (line ${repeated.linePos?.[0].line}). Keep one`);
  const { data, error } = ServersFile.safeParse(untrusted);
  if (!data) return fail(`${error.issues[0]?.path.join(".") || "it"} ${error.issues[0]?.message}`);
  const enabled = Object.entries(data.mcpServers).filter(([, entry]) => !isOff(entry));
  return Object.fromEntries(
    enabled.map(([name, entry]) => [name, withVariables(entry, (why) => fail(`the server '${name}' ${why}`))]),
  );
}

function withVariables(entry: z.output<typeof Entry>, fail: (why: string) => never): ServerEntry {
  const variables: Record<string, string> = {};
  const read = (_whole: string, name: string, fallback: string | undefined): string => {
    const value = (process.env[name] || fallback) ?? process.env[name];
    variables[name] = value ?? fail(`needs ${name}, which is not set in the host's environment`);
    return variables[name];
  };
  const fill = (text: string): string =>
    /\$\{input:/.test(text)
      ? fail(`asks an editor for an input. Name a variable, as in \${API_TOKEN}`)
      : text.replace(/\$\{(?:env:)?([A-Za-z_]\w*)(?::-([^}]*))?\}/g, read);
  const filled = JSON.parse(JSON.stringify(entry), (_key, value) => (typeof value === "string" ? fill(value) : value));
  return { ...filled, variables };
}
