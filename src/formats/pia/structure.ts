import * as z from "zod";
import { listOf, NOTE, type Shape, WORD, WORDS, type YamlNode } from "./validator.ts";

export type FieldType = "string" | "number" | "boolean" | "oneof" | "list" | "structure";
export type Operator = "=" | "!=" | "<" | "<=" | ">" | ">=" | "contains";

/** One field of the answer that a model must give. */
export interface Field {
  name: string;
  type: FieldType;
  required: boolean;
  choices?: string[];
  of?: FieldType;
  /** Of a structure, or of each structure in a list. */
  fields?: Field[];
  /** On a list, a comparison is about the number of items. */
  must: [Operator, string][];
  note?: string;
}

const RULE = "pia-proposes";
const FIELD_KEYS = "field name type required optional choices oneof of fields must note description".split(" ");

/** Any of a meaning's spellings, read as that meaning. */
function spelled<T extends string>(spellings: Record<T, string>): Shape<T> {
  const meanings = Object.keys(spellings) as T[];
  const meaningOf = (word: string): T | undefined =>
    meanings.find((meaning) => meaning === word || spellings[meaning].split(" ").includes(word));
  return {
    schema: z.preprocess((word) => meaningOf(String(word).trim().toLowerCase()), z.enum(meanings)),
    wanted: listOf(meanings),
  };
}

const SCALARS = { string: "text str", number: "num int integer float decimal", boolean: "bool flag" };
const STRUCTURE = { structure: "struct object record" };
const TYPE = spelled<FieldType>({ ...SCALARS, oneof: "enum choice", list: "array listof", ...STRUCTURE });
const ITEM_TYPE = spelled({ ...SCALARS, ...STRUCTURE });
const OPERATOR = spelled<Operator>({
  "=": "== equals",
  "!=": "not-equals",
  "<": "lessthan",
  "<=": "lessequal",
  ">": "greaterthan",
  ">=": "greaterequal",
  contains: "",
});
const OPERATORS: Record<FieldType, Operator[]> = {
  string: ["=", "!=", "contains"],
  number: ["=", "!=", "<", "<=", ">", ">="],
  boolean: ["=", "!="],
  oneof: ["=", "!="],
  list: ["=", "!=", "<", "<=", ">", ">=", "contains"],
  structure: [],
};
const NAME = { schema: WORD, wanted: "a name for the field" };
const FLAG = { schema: z.stringbool(), wanted: "true or false" };
const CHOICES = {
  schema: WORDS.refine((choices) => choices.length > 0 && new Set(choices).size === choices.length),
  wanted: "distinct choices, as a list or with commas between them",
};

export function judgeStructure(place: YamlNode): Field[] {
  const fields = new Map<string, Field>();
  for (const item of place.items(RULE, "a list of fields, each with 'field' and 'type'")) {
    const field = judgeField(item);
    if (field && fields.has(field.name)) item.refuse(RULE, `declares the field '${field.name}' again. Keep one.`);
    else if (field) fields.set(field.name, field);
  }
  return [...fields.values()];
}

function judgeField(place: YamlNode): Field | undefined {
  if (!place.block(RULE, FIELD_KEYS, RULE)) return undefined;
  const name = place.at("field", "name").required(RULE, NAME);
  const implied = !place.at("type").given && place.at("choices", "oneof").given;
  const type = implied ? "oneof" : place.at("type").required(RULE, TYPE);
  if (type === undefined) return undefined;

  /** A key that some types need and the others must not have. */
  const part = <T>(key: YamlNode, needed: boolean, read: (key: YamlNode) => T): T | undefined => {
    if (needed) return read(key);
    return key.given ? key.refuse(RULE, `means nothing on a field of the type ${type}. Remove it.`) : undefined;
  };
  const choices = part(place.at("choices", "oneof"), type === "oneof", (key) => key.required(RULE, CHOICES));
  const of = part(place.at("of"), type === "list", (key) => key.required(RULE, ITEM_TYPE));
  const fields = part(place.at("fields"), (of ?? type) === "structure", judgeStructure);
  const required = place.at("required").optional(RULE, FLAG) ?? !place.at("optional").optional(RULE, FLAG);
  const must = place.at("must").given ? judgeComparisons(place.at("must"), type) : [];
  const note = place.at("note", "description").optional(RULE, NOTE);
  return name === undefined ? undefined : { name, type, required, choices, of, fields, must, note };
}

/** `>= 0, <= 10`, a list of such pairs, or the same with brackets and quotes. */
function judgeComparisons(place: YamlNode, type: FieldType): Field["must"] {
  const { value = "" } = place;
  const written = typeof value === "string" || Array.isArray(value) ? [value].flat() : Object.entries(value).flat();
  const tokens = written.join(" ").match(/"[^"]*"|'[^']*'|[<>=!]+|[^\s,:[\]{}<>=!]+/g) ?? [];
  const words = tokens.map((token) => token.replace(/^["']|["']$/g, "").toLowerCase());
  const comparisons: Field["must"] = [];
  for (let at = 0; at < Math.max(words.length, 1); at += 2) {
    const [operator, operand] = [OPERATOR.schema.safeParse(words[at]).data, words[at + 1]];
    const numeric = type === "number" || (type === "list" && operator !== "contains");
    if (!operator || !OPERATORS[type].includes(operator) || !operand || (numeric && Number.isNaN(Number(operand)))) {
      const allowed = listOf(OPERATORS[type]) || "no comparison";
      return place.refuseAs(RULE, `pairs such as '>= 0, <= 10'. A ${type} takes ${allowed}`) ?? [];
    }
    comparisons.push([operator, operand]);
  }
  return comparisons;
}
