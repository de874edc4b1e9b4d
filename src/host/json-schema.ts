import vm from "node:vm";
import {
  type OutputUnit,
  type Schema,
  type SchemaDraft,
  type ValidationResult,
  Validator,
} from "@cfworker/json-schema";
import * as z from "zod";
import { mark } from "../protocol/data.ts";
import { MB } from "../protocol/limits.ts";
import { isWithin } from "../util/paths.ts";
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

/** With these keywords, the time that a check takes can grow much faster than the data, which a guest chooses. */
const COSTLY = /"(?:pattern|patternProperties|format|uniqueItems|\$ref|\$recursiveRef)":/;
const CHECK_MS = { least: 1_000, perMb: 250 };

let stopwatch: { script: vm.Script; context: vm.Context } | undefined;

/** Undefined if `work` had to be stopped. Only a script's timeout can interrupt a regular expression. */
function within<T>(timeout: number, work: () => T): T | undefined {
  stopwatch ??= { script: new vm.Script("work()"), context: vm.createContext() };
  const { script, context } = stopwatch;
  try {
    return script.runInContext(Object.assign(context, { work }), { timeout });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "ERR_SCRIPT_EXECUTION_TIMEOUT") throw error;
    return undefined;
  } finally {
    context.work = undefined;
  }
}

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
      other.keyword !== "false" && isWithin(other.instanceLocation, instanceLocation);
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
  const isCostly = COSTLY.test(JSON.stringify(schema));
  const checked = z.unknown().check(({ value, issues }) => {
    const json = JSON.stringify(mark(value).data) ?? "null";
    const stopsEarly = json.length > SMALL_INPUT;
    // Made on first use: a server may have hundreds of tools. The validator writes into its schema.
    validators[+stopsEarly] ??= new Validator(structuredClone(schema) as Schema, draft, stopsEarly);
    const data: unknown = JSON.parse(json);
    const validate = (): ValidationResult => (validators[+stopsEarly] as Validator).validate(data);
    const timeMs = CHECK_MS.least + Math.floor((CHECK_MS.perMb * json.length) / MB);
    const result = isCostly ? within(timeMs, validate) : validate();
    if (!result) throw new Error(`Checking the data against its schema took over ${timeMs} ms. Send less at once.`);
    const { valid, errors } = result;
    if (valid) return;
    const found = issuesOf(errors.slice(0, 1000));
    issues.push(...(found.length > 0 ? found : [{ code: "custom", message: errors[0]?.error, input: value } as const]));
  });
  // A call with no argument arrives as null.
  const converted = schema.type === "object" ? z.preprocess((value) => value ?? {}, checked) : checked;
  JSON_SCHEMAS.set(converted, schema);
  return converted;
}
