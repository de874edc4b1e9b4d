import { isPrivate, parseHost } from "../../gate/hosts.ts";
import { entriesFor, LITERAL_HEADERS, VARIABLE } from "../../gate/http.ts";
import type { HttpSpec } from "../../gate/types.ts";
import { HEADER_VALUE } from "../../protocol/http.ts";
import { mayHoldKey, type Redactor, redactor, secretsIn } from "../redact.ts";

/** The headers that the policy's `http` block adds to a request. No message here quotes a value. */

function headerValue(entry: HttpSpec, name: string, template: string | null): string {
  const fail = (why: string): never => {
    throw new Error(`The policy's ${name} header for ${entry.host} ${why}.`);
  };
  const value =
    template?.replace(
      VARIABLE,
      (_, variable) =>
        process.env[variable]?.trim() || fail(`needs ${variable}, which is not set in the host's environment`),
    ) ??
    LITERAL_HEADERS.get(entry)?.[name] ??
    fail("is written in the policy itself, and no plan keeps it. Pass that policy again");
  return HEADER_VALUE.test(value) ? value : fail("holds a character that no header may, such as a line break");
}

/** Throws if a value is not at hand, or if it would cross a network in clear. */
export function addedHeaders(block: readonly HttpSpec[], url: URL): [name: string, value: string][] {
  const host = parseHost(url.host);
  // The entry for one host wins over that for a whole domain.
  const closestLast = entriesFor(block, url).sort(
    (a, b) => +b.host.startsWith("*") - +a.host.startsWith("*") || a.host.length - b.host.length,
  );
  return closestLast.flatMap((entry) => {
    const isPlainMeant = (host && isPrivate(host)) || /:(?!443$)\d+$/.test(entry.host);
    if (entry.headers.length > 0 && url.protocol === "http:" && !isPlainMeant) {
      throw new Error(
        `The policy adds headers for ${entry.host}, so use https:, or name the plain port in the policy.`,
      );
    }
    return entry.headers.map(([name, template]): [string, string] => [name, headerValue(entry, name, template)]);
  });
}

/** Hides every value of the block in any answer: one server may repeat what another was sent. */
export function redactorFor(block: readonly HttpSpec[]): Redactor | undefined {
  return redactor(
    block.flatMap((entry) =>
      entry.headers.flatMap(([name, template]) => {
        if (!mayHoldKey(name)) return [];
        if (template === null) return secretsIn(LITERAL_HEADERS.get(entry)?.[name] ?? "");
        const read = (variable = ""): string => process.env[variable]?.trim() ?? "";
        const variables = Array.from(template.matchAll(VARIABLE), ([, variable]) => read(variable));
        if (variables.includes("")) return variables;
        return [...variables, ...secretsIn(template.replace(VARIABLE, (_, variable) => read(variable)))];
      }),
    ),
  );
}
