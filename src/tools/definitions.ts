import * as z from "zod";
import { SHOWN } from "../protocol/tool-calls.ts";
import { isRecord } from "../util/values.ts";

export interface Definition {
  description: string;
  input: z.ZodType;
  writes: boolean;
}

/**
 * An unknown argument is refused, since a call without its `append` or `cwd` would do something else. Some models send
 * `null` for one that they mean to leave out, and those that know Claude Code's tools add a `description` of the call.
 */
export function parameters<Shape extends z.ZodRawShape>(
  shape: Shape,
  repair = (given: Record<string, unknown>): object => given,
): z.ZodType<z.output<z.ZodObject<Shape>>> {
  return z.preprocess((given) => {
    if (!isRecord(given)) return given;
    return repair(
      Object.fromEntries(Object.entries(given).filter(([key, value]) => value !== null && key !== "description")),
    );
  }, z.strictObject(shape));
}

/** Models also send one edit at the top level, or the list as JSON text. */
function repairEdits({ oldText, newText, edits = [], ...rest }: Record<string, unknown>): object {
  const list = typeof edits === "string" ? parsedOrSame(edits) : edits;
  return { ...rest, edits: oldText !== undefined && Array.isArray(list) ? [...list, { oldText, newText }] : list };
}

function parsedOrSame(json: string): unknown {
  try {
    return JSON.parse(json);
  } catch {
    return json;
  }
}

const file = z.string().min(1).describe("The file, relative to /workspace or absolute");
const folder = z.string().optional().describe("The folder (default: /workspace)");
const atMost = (what: string, usual: number): z.ZodOptional<z.ZodInt> =>
  z.int().min(1).optional().describe(`The most ${what} to show (default: ${usual})`);

const SEARCHES = "Hidden files are included. Links, .git and what .gitignore lists are left out.";
const REHEARSED = "Later calls see the change at once. It reaches the real folder when a person commits the plan.";

/** The one description of each tool, for Markdown agents, MCP and the AI SDK alike. */
export const DEFINITIONS = {
  read: {
    description: `Read a text file. Shows up to ${SHOWN.lines} lines or ${SHOWN.bytes / 1000} KB, and then says which offset comes next. A PNG, JPEG, GIF or WebP image is attached.`,
    input: parameters({
      path: file,
      offset: z.int().min(0).optional().describe("The first line to show, counted from 1"),
      limit: atMost("lines", SHOWN.lines),
    }),
    writes: false,
  },
  grep: {
    description: `Search the contents of files. Prints each match as file:line: text. ${SEARCHES}`,
    input: parameters({
      pattern: z.string().describe("A regular expression, matched against each line"),
      path: z.string().optional().describe("The file or folder (default: /workspace)"),
      glob: z.string().optional().describe("Search only the files that match, such as *.ts or src/**/*.md"),
      ignoreCase: z.boolean().optional(),
      literal: z.boolean().optional().describe("Take the pattern as plain text"),
      context: z.int().min(0).optional().describe("Lines to show before and after each match"),
      limit: atMost("matches", SHOWN.matches),
    }),
    writes: false,
  },
  find: {
    description: `Find files and folders by name. ${SEARCHES}`,
    input: parameters({
      pattern: z.string().min(1).describe("A glob, such as src/**/*.ts. Without a slash, it matches at any depth"),
      path: folder,
      limit: atMost("paths", SHOWN.paths),
    }),
    writes: false,
  },
  ls: {
    description: "List a folder, hidden files included. The name of a folder ends in a slash.",
    input: parameters({ path: folder, limit: atMost("entries", SHOWN.entries) }),
    writes: false,
  },
  write: {
    description: `Create or overwrite a file, and make the folders above it. A file keeps its encoding, byte order mark and line ends. ${REHEARSED}`,
    input: parameters({ path: file, content: z.string() }),
    writes: true,
  },
  edit: {
    description: `Replace text in a file. Each oldText must occur exactly once in the file as it was before the call, and no two may overlap. If one edit fails, none is made. ${REHEARSED}`,
    input: parameters(
      { path: file, edits: z.array(z.strictObject({ oldText: z.string(), newText: z.string() })).min(1) },
      repairEdits,
    ),
    writes: true,
  },
  bash: {
    description:
      "Run a command line in a virtual bash, starting in /workspace. It has pipes, redirection, loops, globs and the usual text and file commands (cat, ls, find, grep, rg, sed, awk, jq, sort, diff, cp, mv, rm and more). It also has git to read with (status, diff, log, show, blame), has node, npm run, npm test and npx for what the workspace has installed, and may have python3, with its standard library. Nothing can be downloaded, and no native program runs. Only the files in /workspace and /tmp last from one call to the next. A call keeps its changes whatever its exit status, unless it meets a limit or something that this shell does not support.",
    input: parameters({
      command: z.string(),
      timeout: z.number().positive().optional().describe("Seconds, up to the host's own limit"),
    }),
    writes: true,
  },
  run_code: {
    description:
      "Run a Node.js script, in JavaScript or TypeScript, as ESM or CommonJS, with top-level await. The working directory is /workspace. Use node:fs, path, crypto, zlib, stream, util and the like as usual, and import the workspace's own files and pure-JavaScript packages. child_process runs node and the shell's commands. There is no socket, and fetch reaches only the hosts that the policy allows.",
    input: parameters({ code: z.string() }),
    writes: true,
  },
} satisfies Record<string, Definition>;

/** How the description of `run_code` ends. */
export const RUN_CODE_KEEPS = {
  files:
    " You get back what it prints and its default export. Only the files in /workspace and /tmp last from one call to the next, and a script that fails keeps none of its changes.",
  variables:
    " As in a notebook, variables, functions, classes and imports last from one call to the next, and can be declared again. You get back what it prints and the value of its last expression. A call that throws keeps the variables, and none of its changes to files.",
};

export type ToolName = keyof typeof DEFINITIONS;

export const TOOL_NAMES = Object.keys(DEFINITIONS) as ToolName[];
