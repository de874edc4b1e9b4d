// The format ignores unknown keys. Most are harmless, but one that was meant as a restriction must not go unnoticed.
import { diffChars } from "diff";
import { type Field, KEYS, switchOf } from "./front-matter.ts";
import type { Warn } from "./toolset.ts";

const UNSUPPORTED = new Map([
  ["allowedtools", "is not a key of agent files, so it grants nothing. List the tools under tools."],
  ["hooks", "is ignored: no hook runs. Use the policy to bound what the agent does."],
  ["mcpservers", "is ignored: no server is started."],
  ["skill", "is not a key of agent files, so no skill is mounted. List it under skills."],
]);

const RESTRICTING = ["tools", "disallowedTools", "readonly", "permissionMode", "maxTurns"];
/** How other agent formats name their restrictions, as in `permission`, `sandbox_mode` and `timeoutMs`. */
const RESTRICTING_WORDS =
  /tool|allow|den[yi]|forbid|block|blacklist|whitelist|exclude|restrict|permi|readonly|sandbox|^max|limit|timeout/;

/** As in `hooks: {}` or `mcpServers: []`. */
function asksForNothing({ value }: Field): boolean {
  return switchOf(value) === false || Object.keys(value).length === 0;
}

function warningFor(key: string, field: Field): string | undefined {
  if (KEYS.includes(key)) return undefined;
  const unsupported = UNSUPPORTED.get(key);
  // An empty list of allowed tools is a restriction too.
  if (unsupported) return key === "allowedtools" || !asksForNothing(field) ? unsupported : undefined;
  const ignored = "is not a key of agent files, so it is ignored.";
  // Two edits are one wrong letter, or two that are swapped.
  const meant = RESTRICTING.find((known) => diffChars(key, known.toLowerCase(), { maxEditLength: 2 }));
  if (meant) return `${ignored} Did you mean ${meant}?`;
  return RESTRICTING_WORDS.test(key)
    ? `${ignored} The keys that restrict an agent are ${RESTRICTING.join(", ")}.`
    : undefined;
}

export function warnOfIgnoredKeys(fields: ReadonlyMap<string, Field>, warn: Warn): void {
  for (const [key, field] of fields) {
    const message = warningFor(key, field);
    if (message) warn(field, "md-ignored-key", message);
  }
}
