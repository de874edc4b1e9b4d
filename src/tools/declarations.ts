import * as z from "zod";
import type { RegisteredFunction } from "../host/functions.ts";
import type { Core } from "../run/core.ts";

type Schema = z.core.JSONSchema._JSONSchema;

function comment(text: string | undefined): string {
  return text ? `/** ${text.replaceAll("*/", "*\\/")} */ ` : "";
}

function objectType({ properties = {}, required = [], additionalProperties }: z.core.JSONSchema.JSONSchema): string {
  const members = Object.entries(properties).map(([key, schema]) => {
    const name = /^[A-Za-z_$][\w$]*$/.test(key) ? key : JSON.stringify(key);
    const note = typeof schema === "object" ? comment(schema.description) : "";
    return `${note}${name}${required.includes(key) ? "" : "?"}: ${typeOf(schema)}`;
  });
  if (additionalProperties) members.push(`[key: string]: ${typeOf(additionalProperties)}`);
  return members.length === 0 ? "{}" : `{ ${members.join("; ")} }`;
}

/** As much of a JSON Schema as a model needs to write a call. A schema that refers to itself is `unknown` there. */
function typeOf(schema: Schema | undefined): string {
  if (typeof schema !== "object") return "unknown";
  const { type, items, prefixItems, allOf } = schema;
  const values = "const" in schema ? [schema.const] : schema.enum;
  const options =
    schema.anyOf ?? schema.oneOf ?? (Array.isArray(type) ? type.map((one) => ({ ...schema, type: one })) : undefined);
  if (values) return values.map((value) => JSON.stringify(value)).join(" | ");
  if (options) return options.map(typeOf).join(" | ");
  if (allOf) return allOf.map((part) => `(${typeOf(part)})`).join(" & ");
  if (prefixItems) return `[${prefixItems.map(typeOf).join(", ")}]`;
  if (type === "array") return `Array<${typeOf(items as Schema | undefined)}>`;
  if (type === "object") return objectType(schema);
  return type === "integer" ? "number" : String(type ?? "unknown");
}

function declaration(name: string, hostFunction: RegisteredFunction): string {
  const input = typeOf(z.toJSONSchema(hostFunction.input, { io: "input", unrepresentable: "any" }));
  const isEffect = "effect" in hostFunction;
  const about = [hostFunction.description, isEffect && "It joins the plan, and happens only when that is committed."];
  const result = isEffect ? "{ planned: true; key: string }" : "unknown";
  return `  ${comment(about.filter(Boolean).join(" "))}export function ${name}(input: ${input}): Promise<${result}>;\n`;
}

/** What `run_code` says of the host functions that the actor could call. Empty if there are none. */
export async function hostDeclarations(core: Core, actor: string, readOnly: boolean): Promise<string> {
  let declared = "";
  for (const name of core.functions.names) {
    const hostFunction = await core.functions.get(name);
    if (!hostFunction || (readOnly && "effect" in hostFunction)) continue;
    if (core.gate.checkAction(actor, hostFunction.action).verdict !== "deny")
      declared += declaration(name, hostFunction);
  }
  return declared && `\n\nA script can also import these:\n\ndeclare module "safeworld:host" {\n${declared}}`;
}
