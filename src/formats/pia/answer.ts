import * as z from "zod";
import type { Fact } from "../../util/facts.ts";
import { parseJson } from "../../util/json.ts";
import { isRecord } from "../../util/values.ts";
import { readProseYaml } from "../prose-yaml.ts";
import type { Field, FieldType, Operator } from "./structure.ts";
import { CODE_FENCES, WORD } from "./validator.ts";

/** What the model is told of the shape. */
export function instructionsFor(structure: Field[]): string {
  return ["Answer with one JSON object and nothing else. Its fields:", ...describe(structure, "")].join("\n");
}

function describe(fields: Field[], indent: string): string[] {
  return fields.flatMap(({ name, type, required, choices, of, fields = [], must, note }) => {
    const kind = choices ? `one of ${choices.join(", ")}` : of ? `list of ${of}` : type;
    const details = [kind, !required && "optional", ...must.map((pair) => demand(type, pair)), note];
    return [`${indent}- ${name}: ${details.filter(Boolean).join("; ")}`, ...describe(fields, `${indent}  `)];
  });
}

function demand(type: FieldType, [operator, operand]: [Operator, string]): string {
  if (operator === "contains") return `must contain ${operand}`;
  return `${type === "list" ? "its length " : ""}must be ${operator} ${operand}`;
}

/** All of the answer as facts about `subject`, or else what is wrong with it. */
export function readAnswer(reply: string, structure: Field[], subject: string): Fact[] | string {
  const parsed = structureOf(structure).safeParse(dataIn(reply, structure));
  if (parsed.success) return factsOf(subject, "", parsed.data);
  return parsed.error.issues.map(({ path, message }) => `${path.join(".") || "the answer"}: ${message}`).join("; ");
}

/** JSON, or `field: value` lines. Models wrap either in a code fence or a sentence. */
function dataIn(reply: string, structure: Field[]): unknown {
  try {
    return parseJson(reply.slice(reply.indexOf("{"), reply.lastIndexOf("}") + 1));
  } catch {
    const prose = structure.filter(({ type }) => type === "string").map(({ name }) => name);
    return readProseYaml(reply.replace(CODE_FENCES, ""), { rule: "answer", prose, lowerCaseKeys: true }).value;
  }
}

const SCALAR = z.union([z.string(), z.number(), z.boolean()]).transform(String).pipe(WORD);

/** An integer that a number would round, such as an id of 64 bits, keeps its digits. */
function numberOf(text: string): number | bigint {
  return /^-?\d{16,300}$/.test(text) ? BigInt(text) : Number(text);
}

function structureOf(fields: Field[]): z.ZodType {
  const shape = fields.map((field) => [field.name, field.required ? fieldOf(field) : fieldOf(field).optional()]);
  return z.preprocess(answered, z.object(Object.fromEntries(shape), "must be a JSON object"));
}

/** Keys in lower case, without the blank ones: a blank field was not answered. */
function answered(value: unknown): unknown {
  if (!isRecord(value)) return value;
  const entries = Object.entries(value).filter(
    ([, each]) => each !== null && (typeof each !== "string" || each.trim()),
  );
  return Object.fromEntries(entries.map(([key, each]) => [key.trim().toLowerCase(), each]));
}

function fieldOf(field: Field): z.ZodType {
  const present = z.unknown().refine((value): boolean => value !== undefined, "is missing or blank");
  const check = (schema: z.ZodType, pair: [Operator, string]): z.ZodType =>
    schema.refine((value) => satisfies(value, pair), demand(field.type, pair));
  return present.pipe(field.must.reduce(check, typeOf(field.type, field)));
}

function typeOf(type: FieldType, field: Field): z.ZodType {
  switch (type) {
    case "string":
      return SCALAR;
    case "number":
      return SCALAR.transform(numberOf).pipe(z.union([z.number(), z.bigint()], "must be a number"));
    case "boolean":
      return SCALAR.pipe(z.stringbool());
    case "oneof":
      return SCALAR.pipe(z.enum(field.choices ?? []));
    case "list":
      return z.array(typeOf(field.of ?? "string", field));
    case "structure":
      return structureOf(field.fields ?? []);
  }
}

function satisfies(value: unknown, [operator, operand]: [Operator, string]): boolean {
  if (operator === "contains") return (Array.isArray(value) ? value.map(String) : String(value)).includes(operand);
  const measured = Array.isArray(value) ? value.length : value;
  if (typeof measured !== "number" && typeof measured !== "bigint") {
    return (String(measured) === operand) === (operator === "=");
  }
  const bound = numberOf(operand);
  const [isBelow, isAbove] = [measured < bound, measured > bound];
  const isEqual = !isBelow && !isAbove;
  return { "=": isEqual, "!=": !isEqual, "<": isBelow, "<=": !isAbove, ">": isAbove, ">=": !isBelow }[operator];
}

/** A list gives a fact for each item, and a structure's fields get dotted predicates: `author.name`, `lines.1.sku`. */
function factsOf(subject: string, predicate: string, value: unknown): Fact[] {
  if (value === undefined) return [];
  if (typeof value !== "object" || value === null) return [[subject, predicate, String(value)]];
  if (Array.isArray(value)) {
    return value.flatMap((item, at) =>
      factsOf(subject, typeof item === "object" ? `${predicate}.${at + 1}` : predicate, item),
    );
  }
  return Object.entries(value).flatMap(([key, each]) =>
    factsOf(subject, predicate ? `${predicate}.${key}` : key, each),
  );
}
