import type { RegisteredFunction } from "../host/functions.ts";
import { identifierFor, LATER, withIdentifiers } from "../protocol/host-names.ts";
import type { Core } from "../run/core.ts";
import { counted, named } from "../util/words.ts";
import { comment, propertyName, typeScriptOf } from "./schema-types.ts";

/** Past this many characters, a model is given a search in place of the list. */
const MAX_LISTED = 8000;
const NAMES_SHOWN = 60;

const PLANNED = "{ planned: true; key: string }";
const CHAINING = `A function that returns { planned: true } is an effect: it joins the plan, and happens only when that is committed. Its result is known only after the commit. Pass it, or a part such as issue.id, to a later effect, and the commit fills it in. To print, test or compute with a part throws, so do not check it: if an effect fails, so does the commit. For a text or a URL that holds one, import ${LATER} and write ${LATER}\`#\${issue.id}\`. A result's own field named key is result.$result.key.`;

export type Offer = [name: string, declared: RegisteredFunction];

/** The actor that functions are listed for, and which of them to hide from it. */
interface Audience {
  actor: string;
  readOnly: boolean;
  withholds?(name: string): boolean;
}

/** The host functions and servers' tools that the actor could call. */
export function offersTo({ functions, gate }: Core, { actor, readOnly, withholds }: Audience): Offer[] {
  return [...functions.own].filter(
    ([name, declared]) =>
      !(readOnly && "effect" in declared) &&
      !withholds?.(name) &&
      gate.checkAction(actor, declared.action).verdict !== "deny",
  );
}

function signature(name: string, declared: RegisteredFunction): string {
  const input = typeScriptOf(declared.input, "input");
  const output = declared.output && typeScriptOf(declared.output, "output");
  const result = "effect" in declared ? `${output ? `(${output}) & ` : ""}${PLANNED}` : (output ?? "unknown");
  return `${name}(input: ${input}): Promise<${result}>;`;
}

function serverOf([name]: Offer): string {
  return name.slice(0, Math.max(0, name.indexOf(".")));
}

/** `offers` as TypeScript. */
export function declare({ functions }: Core, offers: Offer[]): string {
  // An alias comes after the name that it stands for, and so replaces it here.
  const aliases = (server: string): Map<string, string> => {
    const names = functions.names.filter((name) => name.startsWith(`${server}.`));
    const entries = names.map((name): [string, string] => [name.slice(server.length + 1), name]);
    return new Map(withIdentifiers(entries).map(([written, name]) => [name, written]));
  };
  const lines = Array.from(Map.groupBy(offers, serverOf), ([server, group]) => {
    if (server === "") {
      return group.map(([name, one]) => `  ${comment(one.description)}export function ${signature(name, one)}`);
    }
    const written = aliases(server);
    const tools = group.map(
      ([name, one]) => `    ${comment(one.description)}${signature(propertyName(written.get(name) ?? name), one)}`,
    );
    return [`  export const ${identifierFor(server)}: {`, ...tools, "  };"];
  });
  return `declare module "safeworld:host" {\n${lines.flat().join("\n")}\n}`;
}

/** It stops at the limit, so that thousands of tools cost no more than a few. */
export function areTooMany(offers: Offer[]): boolean {
  let length = 0;
  return offers.some(([name, one]) => {
    length += signature(name, one).length + (one.description?.length ?? 0) + 30;
    return length > MAX_LISTED;
  });
}

/** What there is to search, in a few lines. */
export function overview(offers: Offer[]): string {
  const groups = Map.groupBy(offers, serverOf);
  const share = Math.ceil(NAMES_SHOWN / groups.size);
  const lines = Array.from(groups, ([server, group]) => {
    const names = named(
      group.map(([name]) => identifierFor(name.slice(name.indexOf(".") + 1))),
      share,
    );
    const what = server
      ? `${identifierFor(server)}, with ${counted(group.length, "method")}`
      : counted(group.length, "function");
    return `- ${what}: ${names}`;
  });
  return lines.join("\n");
}

/** What `run_code` says of the host functions. Empty if there are none. */
export function describeOffers(core: Core, offers: Offer[]): string {
  if (offers.length === 0) return "";
  const listing = areTooMany(offers)
    ? `A script can also import these from "safeworld:host". Call search_functions for their types before you use one.\n${overview(offers)}`
    : `A script can also import these:\n\n${declare(core, offers)}`;
  return `\n\n${listing}${offers.some(([, declared]) => "effect" in declared) ? `\n\n${CHAINING}` : ""}`;
}
