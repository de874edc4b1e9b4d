/** The arguments of each tool that guest/programs/tools.ts runs, once the host has checked them. */
export interface FileToolInputs {
  read: { path: string; offset?: number; limit?: number };
  grep: {
    pattern: string;
    path?: string;
    glob?: string;
    ignoreCase?: boolean;
    literal?: boolean;
    context?: number;
    limit?: number;
  };
  find: { pattern: string; path?: string; limit?: number };
  ls: { path?: string; limit?: number };
  write: { path: string; content: string };
  edit: { path: string; edits: { oldText: string; newText: string }[] };
}

export interface FileToolCall<Name extends keyof FileToolInputs = keyof FileToolInputs> {
  tool: Name;
  input: FileToolInputs[Name];
}

/** How much of its result a tool shows to a model. The last three are defaults that a call can raise. */
export const SHOWN = {
  /** Leaves room for notices, within `MAX_RESULT_CHARACTERS`. */
  bytes: 48_000,
  lines: 2_000,
  matchCharacters: 500,
  matches: 100,
  paths: 1_000,
  entries: 500,
} as const;

/** Claude Code saves a result of 50,000 characters to a file, and shows the model only its start. */
export const MAX_RESULT_CHARACTERS = 49_900;

/** How many of `lines`, from the first, fit in what a tool may show. */
export function linesThatFit(lines: readonly string[]): number {
  let bytes = -1;
  const over = lines.findIndex((line, index) => {
    bytes += 1 + line.length;
    if (bytes <= SHOWN.bytes) bytes += extraBytes(line);
    return bytes > SHOWN.bytes || index === SHOWN.lines;
  });
  return over === -1 ? lines.length : over;
}

/** What UTF-8 needs beyond one byte for each UTF-16 unit. The isolate has no cheap `Buffer`. */
function extraBytes(line: string): number {
  let extra = 0;
  for (const character of line.match(/[^\0-\x7f]/gu) ?? []) extra += character < "\u0800" ? 1 : 2;
  return extra;
}
