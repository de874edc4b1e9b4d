import { type OutputUnit, type Schema, type SchemaDraft, Validator } from "@cfworker/json-schema";
import * as z from "zod";
import { mark } from "../protocol/data.ts";
import { JSON_SCHEMAS, type JsonSchema, SMALL_INPUT } from "./functions.ts";

const DRAFTS: [RegExp, SchemaDraft][] = [
  [/draft-04/, "4"],
  [/draft-0[67]/, "7"],
  [/2019-09/, "2019-09"],
];
/** These only say that a part is at fault, and the part has an error of its own. */
const SUMMARIES = /^(?:properties|patternProperties|items|prefixItems|additionalItems|allOf|\$ref)$/;
/** A keyword whose branches need not all hold. Its own error speaks for theirs. */
const CHOICE = /^(?:anyOf|oneOf|not|if|contains|dependentSchemas|dependencies)$/;

function issuesOf(errors: OutputUnit[]): z.core.$ZodRawIssue[] {
  const choices = errors.filter(({ keyword }) => CHOICE.test(keyword));
  const branches = new Set(choices.map(({ keywordLocation }) => keywordLocation.replace(/\/if$/, "/then")));
  const isInBranch = ({ keywordLocation }: OutputUnit): boolean =>
    [...branches].some((at) =>
      [at, at.replace(/\/then$/, "/else")].some((one) => keywordLocation.startsWith(`${one}/`)),
    );
  const own = errors.filter((error) => !SUMMARIES.test(error.keyword) && !isInBranch(error));
  return own.flatMap(({ keyword, instanceLocation, error }) => {
    if (keyword === "additionalProperties") return [];
    const path = instanceLocation
      .split("/")
      .slice(1)
      .map((key) => decodeURI(key).replaceAll("~1", "/").replaceAll("~0", "~"));
    // A property that fails its own schema is also reported as one too many.
    const isInside = (other: OutputUnit): boolean =>
      other.keyword !== "false" && `${other.instanceLocation}/`.startsWith(`${instanceLocation}/`);
    if (keyword === "false" && errors.some(isInside)) return [];
    const message = keyword === "false" ? "There is no such property." : error;
    const code = keyword === "required" || keyword === "type" ? "invalid_type" : "custom";
    return { code, path, message, input: undefined } as z.core.$ZodRawIssue;
  });
}

/** A zod schema that accepts what `schema` does, and changes nothing. Bytes are judged as their base64. */
export function fromJsonSchema(schema: JsonSchema): z.ZodType {
  const draft = DRAFTS.find(([name]) => name.test(String(schema.$schema)))?.[1] ?? "2020-12";
  const validators: Validator[] = [];
  const checked = z.unknown().check(({ value, issues }) => {
    const json = JSON.stringify(mark(value).data) ?? "null";
    const stopsEarly = json.length > SMALL_INPUT;
    // Made on first use: a server may have hundreds of tools. The validator writes into its schema.
    validators[+stopsEarly] ??= new Validator(structuredClone(schema) as Schema, draft, stopsEarly);
    const { valid, errors } = (validators[+stopsEarly] as Validator).validate(JSON.parse(json));
    if (valid) return;
    const found = issuesOf(errors.slice(0, 1000));
    issues.push(...(found.length > 0 ? found : [{ code: "custom", message: errors[0]?.error, input: value } as const]));
  });
  // A call with no argument arrives as null.
  const converted = schema.type === "object" ? z.preprocess((value) => value ?? {}, checked) : checked;
  JSON_SCHEMAS.set(converted, schema);
  return converted;
}
