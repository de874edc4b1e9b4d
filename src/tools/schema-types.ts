import * as z from "zod";
import { JSON_SCHEMAS } from "../host/functions.ts";
import { partAt } from "../protocol/data.ts";

type Schema = z.core.JSONSchema.JSONSchema;

/** Each `$ref` is expanded in place, so a small schema could otherwise give a huge type. */
const MAX_REFERENCES = 200;

export function comment(text: string | undefined): string {
  return text ? `/** ${text.trim().replaceAll("*/", "*\\/")} */ ` : "";
}

export function propertyName(key: string): string {
  return /^[A-Za-z_$][\w$]*$/.test(key) ? key : JSON.stringify(key);
}

/** As much of a schema as a model needs to write a call. A schema that refers to itself is `unknown` there. */
export function typeScriptOf(schema: z.ZodType, io: "input" | "output"): string {
  const root =
    JSON_SCHEMAS.get(schema) ??
    z.toJSONSchema(schema, {
      io,
      unrepresentable: "any",
      override({ zodSchema, jsonSchema }) {
        if (zodSchema._zod.bag.Class === Uint8Array) jsonSchema.isBytes = true;
        // That is how JSON writes it.
        if (zodSchema._zod.def.type === "date") jsonSchema.type = "string";
      },
    });
  const open = new Set<unknown>([root]);
  let references = 0;

  function referred(pointer: string): string {
    const keys = pointer.split("/").slice(1);
    const target = partAt(
      root,
      keys.map((key) => key.replaceAll("~1", "/").replaceAll("~0", "~")),
    );
    if (open.has(target) || ++references > MAX_REFERENCES) return "unknown";
    open.add(target);
    const type = typeOf(target);
    open.delete(target);
    return type;
  }

  function objectType({ properties = {}, required = [], additionalProperties }: Schema): string {
    const members = Object.entries(properties).map(([key, member]) => {
      const note = typeof member === "object" ? comment(member.description) : "";
      return `${note}${propertyName(key)}${[required].flat().includes(key) ? "" : "?"}: ${typeOf(member)}`;
    });
    if (additionalProperties) members.push(`[key: string]: ${typeOf(additionalProperties)}`);
    return members.length === 0 ? "{}" : `{ ${members.join("; ")} }`;
  }

  function typeOf(part: unknown): string {
    if (typeof part !== "object" || part === null) return "unknown";
    const { type, items, prefixItems, allOf, anyOf, oneOf, ...rest } = part as Schema;
    const values = "const" in rest ? [rest.const] : rest.enum;
    const options = anyOf ?? oneOf ?? (Array.isArray(type) ? type.map((one) => ({ ...part, type: one })) : undefined);
    const tuple = prefixItems ?? (Array.isArray(items) ? items : undefined);
    if (rest.isBytes) return "Uint8Array";
    if (typeof rest.$ref === "string") return referred(rest.$ref);
    if (Array.isArray(values)) return values.map((value) => JSON.stringify(value)).join(" | ");
    if (rest.properties && (anyOf ?? oneOf ?? allOf))
      return `${objectType(rest)} & (${typeOf({ anyOf, oneOf, allOf })})`;
    if (Array.isArray(options)) return [...new Set(options.map(typeOf))].join(" | ");
    if (Array.isArray(allOf)) return allOf.map((one) => `(${typeOf(one)})`).join(" & ");
    if (tuple) return `[${tuple.map(typeOf).join(", ")}]`;
    if (type === "array") return `Array<${typeOf(items)}>`;
    if (type === "object" || rest.properties) return objectType(rest);
    return type === "integer" ? "number" : String(type ?? "unknown");
  }

  return typeOf(root);
}
